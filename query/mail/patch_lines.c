#include "query/mail/patch_lines.h"

PatchReader
stored_patch_reader(const PGresult *rows, int row, int column)
{
	return patch_reader((Span){ db_get_text(rows, row, column),
				    (gsize)PQgetlength(rows, row, column) },
			    NULL);
}
