#include "query/links/proposals.h"

#include "query/mail/columns.h"
#include "query/mail/patch_lines.h"
#include "query/mail/paths.h"

/* Shorter lines, such as "else", are in every patch. */
#define SHORTEST_LINE 8

#define PATCHES_AT_ONCE 64

/* From a trimmed text to the Ids of the lines that have it, from 0. */
static GHashTable *
lines_by_text(const Slice *slice)
{
	GHashTable *waiting = g_hash_table_new_full(
		g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);

	for (guint32 i = 0; i < slice->count; i++) {
		Span trimmed = span_trim(slice->lines[i].text);
		g_autofree char *text = span_dup(trimmed);

		if (trimmed.size < SHORTEST_LINE)
			continue;
		if (!g_hash_table_contains(waiting, text))
			g_hash_table_insert(waiting, g_strdup(text), ids_new());
		ids_add(g_hash_table_lookup(waiting, text), i);
	}
	return waiting;
}

static void
credit_patch(Ids *proposals, GHashTable *waiting, GStrv names,
	     const PGresult *patches, int row)
{
	g_auto(PatchReader) reader = stored_patch_reader(patches, row, 0);
	g_auto(GStrv) paths = db_get_texts(patches, row, 1);
	gboolean in_file = FALSE;
	PatchLine line;

	while (patch_read(&reader, &line)) {
		if (line.kind == PATCH_FILE) {
			const char *path = patch_stored_path(line.path, paths);

			in_file = path &&
				  g_strv_contains((const char *const *)names,
						  path);
		}
		if (!in_file || line.kind != PATCH_ADDED)
			continue;

		g_autofree char *text = span_dup(span_trim(line.text));
		const Ids *lines = g_hash_table_lookup(waiting, text);
		for (guint i = 0; lines && i < lines->len; i++)
			ids_data(proposals)[ids_data(lines)[i]] =
				(guint32)db_get_int(patches, row, 2);
		g_hash_table_remove(waiting, text);
	}
}

static GStrv
names_of_file(Db *db, const char *path, GError **error)
{
	static const char sql[] =
		"WITH RECURSIVE rename AS MATERIALIZED ("
		"  SELECT DISTINCT old_path, path FROM history_change"
		"   WHERE generation = (SELECT live_generation()) AND old_path <> path"
		"), name AS ("
		"  SELECT id FROM history_path"
		"   WHERE generation = (SELECT live_generation()) AND name = $1"
		"  UNION SELECT CASE id WHEN path THEN old_path ELSE path END"
		"    FROM name JOIN rename ON id IN (path, old_path))"
		" SELECT ARRAY(SELECT as_text(p.name) FROM history_path p JOIN name USING (id)"
		"               WHERE generation = (SELECT live_generation()))";
	g_autoptr(PGresult) rows = db_query(
		db, sql, DB_PARAMS(db_bytes(path, strlen(path))), error);

	return rows ? db_get_texts(rows, 0, 0) : NULL;
}

Ids *
find_proposals(ToolCall *call, const char *path, const Slice *slice,
	       GError **error)
{
	static const char find_sql[] =
		"SELECT p.id FROM patches p JOIN messages m ON m.id = p.message_id"
		" WHERE p.paths && $1"
		"   AND (SELECT ours FROM series_members WHERE patch_id = p.id) IS NOT FALSE"
		" ORDER BY " SQL_DATE_ORDER ", p.ord";
	static const char read_sql[] =
		"SELECT content, paths, id FROM patches WHERE id = ANY ($1)"
		" ORDER BY array_position($1, id)";
	g_autoptr(Ids) proposals = g_array_set_size(
		g_array_new(FALSE, TRUE, sizeof(guint32)), slice->count);
	g_autoptr(GHashTable) waiting = lines_by_text(slice);
	g_auto(GStrv) names = names_of_file(call->db, path, error);
	g_autoptr(Ids) ids = ids_new();

	if (!names || !ids_query(ids, call->db, find_sql,
				 DB_PARAMS(patched_paths_param(names)), error))
		return NULL;

	for (guint done = 0; done < ids->len && g_hash_table_size(waiting) > 0;
	     done += PATCHES_AT_ONCE) {
		if (tool_out_of_time(call)) {
			tool_note(
				call,
				"Time ran out before the later patches were read, so some lines may lack a proposal.");
			break;
		}

		g_autoptr(PGresult) patches = db_query(
			call->db, read_sql,
			DB_PARAMS(ids_round(ids, done, PATCHES_AT_ONCE)),
			error);
		if (!patches)
			return NULL;
		for (int row = 0; row < PQntuples(patches); row++)
			credit_patch(proposals, waiting, names, patches, row);
	}
	return g_steal_pointer(&proposals);
}
