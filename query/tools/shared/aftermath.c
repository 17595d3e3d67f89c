#include "query/tools/shared/aftermath.h"

#include "common/history/refs.h"
#include "common/json/rows.h"
#include "query/code/survival.h"
#include "query/mail/columns.h"

/* Counting the lines of more files than this would slow every get_commit. */
#define MAX_COUNTED_FILES 200

gboolean
aftermath_put_followups(json_t *object, Db *db, const char *sha, GError **error)
{
	/* A fix that is back-patched names the commit on the main branch. */
	static const char commits_sql[] =
		"SELECT DISTINCT ON (c.committed_at, c.addr) CASE f.kind"
		"         WHEN 'reverts' THEN 'reverted_by' WHEN 'fixes' THEN 'fixed_by'"
		"         ELSE 'mentioned_by' END AS _key,"
		"       c.sha, " SQL_DAY("c.committed_at") " AS date, c.branch, c.subject,"
		"       f.via AS \"via?\""
		"  FROM code_commits t, LATERAL (SELECT t.sha UNION"
		"       SELECT sha FROM code_commits WHERE addr = t.backpatch) named"
		"  JOIN commit_followups f ON f.target_sha = named.sha"
		"  JOIN code_commits c ON c.sha = f.sha"
		" WHERE t.sha = $1 AND coalesce(c.backpatch <> t.backpatch, true)"
		"   AND (c.branch = t.branch OR named.sha = t.sha"
		"        AND c.addr = coalesce(c.backpatch, c.addr))"
		" ORDER BY c.committed_at, c.addr, f.kind <> 'reverts', f.kind, f.via DESC";
	static const char threads_sql[] =
		"WITH link AS MATERIALIZED (SELECT * FROM code_commit_threads WHERE sha = $1)"
		" SELECT l.thread_id, l.message_id, " SQL_DAY("m.sent_at") " AS date,"
		"        (SELECT subject FROM threads WHERE id = l.thread_id)"
		"   FROM link l JOIN messages m USING (message_id)"
		"  WHERE via = 'anchor' AND NOT EXISTS (SELECT FROM link"
		"        WHERE via IN ('trailer', 'patch') AND thread_id = l.thread_id)"
		"  ORDER BY m.sent_at, m.id";
	g_autoptr(PGresult) rows =
		db_query(db, commits_sql, DB_PARAMS(db_text(sha)), error);

	json_put_array(object, "reverted_by");
	json_put_array(object, "fixed_by");
	json_put_array(object, "mentioned_by");
	for (int row = 0; rows && row < PQntuples(rows); row++)
		result_put_row(json_push_object(json_object_get(
				       object, db_get_text(rows, row, 0))),
			       rows, row);
	return rows &&
	       result_push_rows(json_put_array(object, "cited_in"), db,
				threads_sql, DB_PARAMS(db_text(sha)), error);
}

gboolean
aftermath_put(json_t *result, ToolCall *call, Store *store, CommitId commit,
	      const GArray *changes, GError **error)
{
	json_t *aftermath = json_put_object(result, "aftermath");
	const Refs *refs = store_refs(store, error);

	if (!refs ||
	    !aftermath_put_followups(aftermath, call->db,
				     json_get_text(result, "sha"), error))
		return FALSE;

	const char *branch = json_get_text(result, "branch");
	const Ref *head = branch ? refs_named(refs, branch) : NULL;
	gint64 added = 0;

	for (guint i = 0; i < changes->len; i++)
		added += g_array_index(changes, FileChange, i).added;
	json_put_int(aftermath, "lines_added", added);

	/* A merge's lines belong to the commits that it merged. */
	if (!head || changes->len > MAX_COUNTED_FILES ||
	    json_array_size(json_object_get(result, "parents")) > 1)
		return TRUE;

	gint64 alive = count_surviving_lines(call, store, commit, changes,
					     head->commit, error);

	json_put_int(aftermath, "lines_alive", alive);
	json_put_text(aftermath, "alive_at", head->name);
	return alive >= 0;
}

void
print_aftermath(Printer *out, const json_t *aftermath)
{
	static const char *const lists[][2] = { { "reverted_by", "Reverted:" },
						{ "fixed_by", "Fixed by:" },
						{ "mentioned_by",
						  "Named by:" } };
	const json_t *item;
	gsize i;

	for (gsize list = 0; list < G_N_ELEMENTS(lists); list++)
		json_array_foreach(json_object_get(aftermath, lists[list][0]),
				   i, item) {
			print_format(out, STYLE_PLAIN, "%-11s", lists[list][1]);
			if (json_has_text(item, "via", "prose"))
				print_format(out, STYLE_FAINT,
					     "(read from prose) ");
			print_commit_line(out, item);
		}
	json_array_foreach(json_object_get(aftermath, "cited_in"), i, item) {
		print_format(out, STYLE_PLAIN, "Cited in:  %s %s ",
			     json_get_text(item, "date"),
			     json_get_text(item, "subject"));
		print_field(out, STYLE_ID, item, "message_id");
		print_format(out, STYLE_PLAIN, "\n");
	}
	if (json_get_text(aftermath, "alive_at") &&
	    json_get_int(aftermath, "lines_added"))
		print_format(out, STYLE_PLAIN,
			     "Alive:     %" G_GINT64_FORMAT
			     " of %" G_GINT64_FORMAT " added lines, in %s\n",
			     json_get_int(aftermath, "lines_alive"),
			     json_get_int(aftermath, "lines_added"),
			     json_get_text(aftermath, "alive_at"));
}
