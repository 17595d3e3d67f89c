/*
 * query/mail/proposals.c - the first posted patch that added a line
 */
#include "common/json/rows.h"
#include "query/mail/columns.h"
#include "query/mail/commits.h"
#include "query/mail/patch_lines.h"
#include "query/mail/paths.h"
#include "query/mail/scope.h"

/* Shorter lines, such as "else", are in every patch. */
#define SHORTEST_LINE 8

#define PATCHES_AT_ONCE 64

/* From a trimmed text to the array of the lines that have it. */
static GHashTable *
lines_by_text(const json_t *lines)
{
	GHashTable *waiting =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				      (GDestroyNotify)g_ptr_array_unref);
	json_t *line;
	gsize i;

	json_array_foreach(lines, i, line) {
		Span trimmed =
			span_trim(json_span(json_object_get(line, "text")));
		g_autofree char *text = span_dup(trimmed);

		if (trimmed.size < SHORTEST_LINE)
			continue;
		if (!g_hash_table_contains(waiting, text))
			g_hash_table_insert(waiting, g_strdup(text),
					    g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(waiting, text), line);
	}
	return waiting;
}

static void
credit_patch(GHashTable *waiting, GStrv names, const PGresult *patches, int row)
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
		const GPtrArray *lines = g_hash_table_lookup(waiting, text);
		for (guint i = 0; lines && i < lines->len; i++)
			result_put_row(
				json_put_object(lines->pdata[i], "proposed"),
				patches, row);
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

gboolean
mail_put_proposals(json_t *lines, ToolCall *call, const char *path,
		   GError **error)
{
	static const char find_sql[] =
		"SELECT p.id FROM patches p JOIN messages m ON m.id = p.message_id"
		" WHERE p.paths && $1 ORDER BY " SQL_DATE_ORDER ", p.ord";
	static const char read_sql[] =
		"SELECT p.content AS _content, p.paths AS _paths, m.thread_id, " SQL_POSTED
		"  FROM patches p JOIN messages m ON m.id = p.message_id"
		" WHERE p.id = ANY ($2) ORDER BY " SQL_DATE_ORDER ", p.ord";
	g_autoptr(GHashTable) waiting = lines_by_text(lines);
	g_auto(GStrv) names = names_of_file(call->db, path, error);
	g_autoptr(Ids) ids = ids_new();

	if (!names || !ids_query(ids, call->db, find_sql,
				 DB_PARAMS(patched_paths_param(names)), error))
		return FALSE;

	for (guint done = 0; done < ids->len && g_hash_table_size(waiting) > 0;
	     done += PATCHES_AT_ONCE) {
		if (tool_out_of_time(call)) {
			tool_note(
				call,
				"Time ran out before the later patches were read, so some lines may lack a proposal.");
			break;
		}

		g_autoptr(PGresult) patches =
			db_query(call->db, read_sql,
				 DB_PARAMS(db_time(MAIL_END_OF_TIME),
					   db_ints(ids_data(ids) + done,
						   MIN(ids->len - done,
						       PATCHES_AT_ONCE))),
				 error);
		if (!patches)
			return FALSE;
		for (int row = 0; row < PQntuples(patches); row++)
			credit_patch(waiting, names, patches, row);
	}
	return TRUE;
}

void
mail_print_proposal(Printer *out, const json_t *lines, gsize index)
{
	const json_t *proposal =
		json_object_get(json_array_get(lines, index), "proposed");
	const json_t *before = NULL;

	while (proposal && !before && index-- > 0)
		before = json_object_get(json_array_get(lines, index),
					 "proposed");
	if (!proposal || json_equal(proposal, before))
		return;
	print_format(out, STYLE_HUNK,
		     "proposed by %s on %s in thread %" G_GINT64_FORMAT ", %s",
		     json_get_text(proposal, "author"),
		     json_get_text(proposal, "date"),
		     json_get_int(proposal, "thread_id"),
		     json_get_text(proposal, "message_id"));
	print_format(out, STYLE_PLAIN, "\n");
}
