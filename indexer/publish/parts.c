#include "indexer/publish/parts.h"

enum {
	SUBJECT,
	CONTENT,
	PATHS
};

gboolean
parts_load(Parts *parts, const Publication *item, GError **error)
{
	static const char sql[] =
		"SELECT m.subject, p.content, p.paths FROM version_parts($1::integer) v"
		"  JOIN patches p ON p.id = v.patch_id JOIN messages m ON m.id = v.message"
		" ORDER BY v.part";

	parts->patches = g_ptr_array_new_with_free_func(
		(GDestroyNotify)parsed_patch_free);
	parts->rows = db_query(
		item->db, sql,
		DB_PARAMS(db_int(json_get_int(item->posting, "version_id"))),
		error);
	for (int row = 0; row < PQntuples(parts->rows); row++) {
		g_auto(GStrv) paths = db_get_texts(parts->rows, row, PATHS);
		Span content = span_of(db_get_text(parts->rows, row, CONTENT));

		g_ptr_array_add(parts->patches,
				patch_parse_stored(content, paths));
	}
	return parts->rows != NULL;
}

void
parts_clear(Parts *parts)
{
	g_clear_pointer(&parts->patches, g_ptr_array_unref);
	g_clear_pointer(&parts->rows, PQclear);
}

/* Sets the place if the file's hunks show it. Returns the line's old number. */
static gint64
find_line(const PatchFile *file, gint64 line, Place *place)
{
	gint64 growth = 0;

	for (guint h = 0; h < file->hunk_count; h++) {
		const PatchHunk *hunk = &file->hunks[h];

		for (guint i = 0; i < hunk->line_count; i++)
			if (hunk->lines[i].new_line == line) {
				place->hunk = hunk;
				place->line = i;
				return hunk->lines[i].old_line;
			}
		if (hunk->new_start < line)
			growth += (gint64)hunk->new_count - hunk->old_count;
	}
	return line - growth;
}

static const PatchFile *
find_file(const ParsedPatch *patch, const char *path)
{
	for (guint i = 0; i < patch->file_count; i++)
		if (g_strcmp0(patch->files[i].path, path) == 0)
			return &patch->files[i];
	return NULL;
}

Place
parts_locate(const Parts *parts, const json_t *finding)
{
	const char *path = json_get_text(finding, "path");
	gint64 line = json_get_int(finding, "line");
	Place best = { 0 };

	for (guint part = parts->patches->len; part > 0 && line > 0; part--) {
		const PatchFile *file =
			find_file(parts->patches->pdata[part - 1], path);
		Place place = { .part = part,
				.subject = db_get_text(
					parts->rows, (int)part - 1, SUBJECT) };

		if (!file)
			continue;
		line = find_line(file, line, &place);
		path = file->old_path;
		if (place.hunk && (line == 0 || !best.part))
			best = place;
	}
	return best;
}
