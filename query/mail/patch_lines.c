#include "query/mail/patch_lines.h"

PatchReader
stored_patch_reader(const PGresult *rows, int row, int column)
{
	return patch_reader((Span){ db_get_text(rows, row, column),
				    (gsize)PQgetlength(rows, row, column) },
			    NULL);
}

const char *
stored_patch_path(const PatchLine *line, GStrv paths)
{
	for (const char *tail = line->path; tail; tail = strchr(tail, '/')) {
		tail += *tail == '/';
		for (char **path = paths; *path; path++)
			if (g_str_equal(*path, tail))
				return *path;
	}
	return NULL;
}
