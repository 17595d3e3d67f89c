/*
 * indexer/history/status.c - the history's part of "annals-index status"
 */
#include "common/json/rows.h"
#include "indexer/history/history.h"

json_t *
history_status(Db *db, GError **error)
{
	static const char live_sql[] =
		"SELECT h.repo, h.url, s.git_dir, h.profile, h.master, h.head,"
		"       h.default_branch, h.paths, h.commits,"
		"       (SELECT count(*) FROM code_refs WHERE kind = 'branch') AS branches,"
		"       (SELECT count(*) FROM code_refs WHERE kind = 'tag') AS tags,"
		"       g.unreadable_blobs, h.built_at, h.synced_at,"
		"       (SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class"
		"         WHERE relkind = 'r' AND starts_with(relname, 'history_')"
		"           AND relnamespace::regnamespace IN ('annals_store', 'annals_private'))"
		"         AS bytes"
		"  FROM code_history h JOIN history_generation g ON g.state = 'live'"
		"  LEFT JOIN history_source s ON s.generation = g.id";
	static const char staged_sql[] =
		"SELECT EXISTS (SELECT FROM history_generation WHERE state = 'staged') AS staged";
	g_autoptr(json_t) status = json_object();

	if (!result_put_query(status, db, live_sql, NULL, error) ||
	    !result_put_query(status, db, staged_sql, NULL, error))
		return NULL;
	if (!json_get_text(status, "repo") && !json_get_bool(status, "staged"))
		return json_null();
	return g_steal_pointer(&status);
}
