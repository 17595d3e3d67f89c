#include "query/links/landing.h"

#include "query/mail/columns.h"
#include "query/patch/parts.h"

/* Of a commit's added lines, for a patch that is not linked to it. */
#define LEAST_SHARE 0.1

gboolean
find_committed_patch(ToolCall *call, Store *store, const Commit *commit,
		     CommittedPatch *found, GError **error)
{
	static const char sql[] =
		"WITH linked AS (SELECT array_agg(patch_id) AS ids FROM patch_links"
		"                 WHERE sha = $1 AND rank = 1 AND method <> 'ported')"
		" SELECT p.id, (SELECT ids IS NOT NULL FROM linked)"
		"  FROM messages m JOIN patches p ON p.message_id = m.id"
		" WHERE p.id = ANY (coalesce((SELECT ids FROM linked),"
		"  (SELECT array_agg(o.id) FROM messages r JOIN patches o ON o.message_id = r.id"
		"    WHERE (SELECT ours FROM series_members WHERE patch_id = o.id) IS NOT FALSE"
		"      AND r.has_patch AND r.thread_id = ANY (ARRAY("
		"          SELECT thread_id FROM code_commit_threads WHERE sha = $1 AND via <> 'anchor')))))"
		" ORDER BY " SQL_DATE_ORDER ", p.ord";
	g_autoptr(PGresult) rows =
		db_query(call->db, sql, DB_PARAMS(db_text(commit->sha)), error);
	g_autoptr(Ids) ids = ids_new();

	*found = (CommittedPatch){ 0 };
	if (!rows || PQntuples(rows) == 0)
		return rows != NULL;
	ids_add_column(ids, rows, 0);

	g_autoptr(Patch) committed =
		patch_of_commit(call, store, commit, NULL, error);
	g_autoptr(GPtrArray) posted =
		committed ? patches_load(call->db, ids, error) : NULL;
	if (!posted || !tool_check_time(call, error))
		return FALSE;

	const Patch *largest = largest_part(posted, committed, &found->share);

	if (db_get_bool(rows, 0, 1) || found->share >= LEAST_SHARE)
		found->patch = largest->id;
	return TRUE;
}

gboolean
commit_adds_match(ToolCall *call, Store *store, const Commit *commit,
		  const Matcher *matcher, GStrv paths, gboolean *matches,
		  GError **error)
{
	g_autoptr(Patch) patch = patch_of_commit(
		call, store, commit, (const char *const *)paths, error);

	*matches = FALSE;
	for (guint i = 0; patch && i < patch->parsed->line_count && !*matches;
	     i++) {
		const HunkLine *line = &patch->parsed->lines[i];

		if (line->sign == '+' &&
		    !matcher_test(matcher, line->text.data, line->text.size,
				  matches, error))
			return FALSE;
	}
	return patch != NULL;
}
