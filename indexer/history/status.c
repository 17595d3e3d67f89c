/*
 * indexer/history/status.c - the history's part of "annals-index status"
 */
#include "indexer/history/history.h"

json_t *
history_status(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT h.repo, h.url, s.git_dir, h.profile, h.master, h.head,"
		"       h.default_branch, h.paths, h.commits,"
		"       (SELECT count(*) FROM code_refs WHERE kind = 'branch'),"
		"       (SELECT count(*) FROM code_refs WHERE kind = 'tag'),"
		"       g.unreadable_blobs, h.built_at, h.synced_at,"
		"       (SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class"
		"         WHERE relkind = 'r' AND starts_with(relname, 'history_')"
		"           AND relnamespace::regnamespace IN ('annals_store', 'annals_private')),"
		"       EXISTS (SELECT FROM history_generation WHERE state = 'staged')"
		"  FROM (VALUES (1)) one LEFT JOIN code_history h ON true"
		"  LEFT JOIN history_generation g ON g.state = 'live'"
		"  LEFT JOIN history_source s ON s.generation = g.id";
	static const char *const texts[] = { "repo",	      "url",
					     "git_dir",	      "profile",
					     "master",	      "head",
					     "default_branch" };
	static const char *const counts[] = { "commits", "branches", "tags",
					      "unreadable_blobs" };
	g_autoptr(PGresult) row = db_query(db, sql, NULL, error);

	if (!row)
		return NULL;

	gboolean staged = db_get_bool(row, 0, PQnfields(row) - 1);
	if (PQgetisnull(row, 0, 0))
		return staged ? json_pack("{sb}", "staged", TRUE) : json_null();

	json_t *status = json_object();
	int column = 0;
	for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
		json_put_text(status, texts[i], db_get_text(row, 0, column++));

	g_auto(GStrv) paths = db_get_texts(row, 0, column++);
	json_put(status, "paths", json_texts((const char *const *)paths));
	for (gsize i = 0; i < G_N_ELEMENTS(counts); i++)
		json_put_int(status, counts[i], db_get_int(row, 0, column++));
	json_put_time(status, "built_at", db_get_time(row, 0, column++));
	json_put_time(status, "synced_at", db_get_time(row, 0, column++));
	json_put_int(status, "bytes", db_get_int(row, 0, column));
	json_put_bool(status, "staged", staged);
	return status;
}
