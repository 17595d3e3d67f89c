/*
 * indexer/sources/status.c - how the sources and their jobs stand
 */
#include "indexer/sources/sources.h"

#include <errno.h>
#include <unistd.h>

#include "common/error.h"
#include "common/json/rows.h"

#define MAX_ERRORS_SHOWN 10

/*
 * A source is as fresh as the least fresh of its jobs that bring new mail. An
 * epoch that is unchanged is as fresh as the discovery that says so.
 */
#define SOURCE_ROWS                                                             \
	"SELECT s.name, s.id, s.kind, s.config::json, s.enabled, s.created_at," \
	"  (SELECT CASE WHEN count(*) = count(done_at) THEN min(done_at) END"   \
	"     FROM jobs j WHERE source_id = s.id AND state <> 'cancelled'"      \
	"      AND (j.kind IN ('discover', 'history')"                          \
	"           OR j.kind = 'epoch' AND state <> 'done'"                    \
	"           OR settles_at > coalesce(done_at, now()))) AS synced_at"    \
	"  FROM source_configs s"

#define JOB_COUNTS                                                             \
	"SELECT count(*) FILTER (WHERE state = 'queued') AS queued,"           \
	"  count(*) FILTER (WHERE state = 'running') AS running,"              \
	"  count(*) FILTER (WHERE state = 'done') AS done,"                    \
	"  count(*) FILTER (WHERE state = 'failed') AS failed FROM jobs"

json_t *
sources_list(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT s.*, to_json(counts) AS jobs FROM (" SOURCE_ROWS
		") s,"
		"  LATERAL (" JOB_COUNTS
		" WHERE source_id = s.id) counts ORDER BY name";
	g_autoptr(json_t) list = json_array();

	return result_push_rows(list, db, sql, NULL, error) ?
		       g_steal_pointer(&list) :
		       NULL;
}

json_t *
sources_status(Db *db, GError **error)
{
	g_autoptr(json_t) list = sources_list(db, error);
	json_t *status, *source;
	gsize i;

	if (!list)
		return NULL;
	if (!json_array_size(list))
		return json_null();
	status = json_object();
	json_array_foreach(list, i, source) {
		json_object_set(status, json_get_text(source, "name"), source);
		json_object_del(source, "name");
	}
	return status;
}

json_t *
jobs_status(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT s.name AS source, j.kind, key, state, attempts, error"
		"  FROM jobs j JOIN sources s ON s.id = source_id"
		" WHERE state = 'running' OR error IS NOT NULL AND state <> 'cancelled'"
		" ORDER BY state = 'running' DESC, started_at DESC LIMIT $1";
	g_autoptr(json_t) status = json_object();

	if (!result_put_query(status, db, JOB_COUNTS, NULL, error) ||
	    !result_push_rows(json_put_array(status, "unfinished"), db, sql,
			      DB_PARAMS(db_int(MAX_ERRORS_SHOWN)), error))
		return NULL;
	return g_steal_pointer(&status);
}

/* A clone that has a URL is made again by the next sync. */
static gboolean
check_clone(Db *db, GString *problems, GError **error)
{
	static const char sql[] =
		"SELECT name, config ->> 'git_dir' FROM source_configs"
		" WHERE kind = 'repository' AND enabled AND config -> 'url' IS NULL"
		" UNION ALL "
		"SELECT repo, git_dir FROM history_source"
		"  JOIN history_generation g ON g.id = generation AND state = 'live'"
		" WHERE" SQL_NO_REPOSITORY_SOURCE;
	g_autoptr(PGresult) rows = db_query(db, sql, NULL, error);

	if (rows && PQntuples(rows) > 0 &&
	    access(db_get_text(rows, 0, 1), F_OK) < 0 && errno == ENOENT)
		g_string_append_printf(
			problems,
			"\n  \"%s\" has lost its clone: \"%s\" does not exist",
			db_get_text(rows, 0, 0), db_get_text(rows, 0, 1));
	return rows != NULL;
}

gboolean
sources_check(Db *db, gint64 max_age, GError **error)
{
	static const char sql[] =
		"WITH s AS (" SOURCE_ROWS
		" WHERE enabled),"
		"  followed AS (SELECT name, synced_at FROM s UNION ALL"
		"    SELECT repo, synced_at FROM code_history"
		"     WHERE" SQL_NO_REPOSITORY_SOURCE
		")"
		"SELECT name, format('is stale: last synced %s', coalesce(rfc3339(synced_at), 'never'))"
		"  FROM followed WHERE synced_at IS NULL"
		"    OR synced_at < now() - $1 * interval '1 second'"
		" UNION ALL "
		"SELECT name, format('is missing %s month(s): %s%s', count(*),"
		"    array_to_string((array_agg(key ORDER BY key DESC))[1:12], ', '),"
		"    CASE WHEN count(*) > 12 THEN ', ...' END)"
		"  FROM s JOIN jobs j ON source_id = s.id"
		" WHERE j.kind = 'month' AND done_at IS NULL AND state <> 'cancelled'"
		"   AND (state = 'queued' AND attempts > 0 OR state = 'failed'"
		"        OR settles_at < now())"
		" GROUP BY name"
		" UNION ALL "
		"SELECT name, format('failed %s times at %s: %s', attempts,"
		"    trim(j.kind || ' ' || key), split_part(error, E'\\n', 1))"
		"  FROM s JOIN jobs j ON source_id = s.id WHERE state = 'failed'"
		" UNION ALL "
		"(SELECT DISTINCT ON (name) name, format('failed at %s: %s',"
		"    trim(j.kind || ' ' || key), split_part(error, E'\\n', 1))"
		"  FROM s JOIN jobs j ON source_id = s.id"
		" WHERE state IN ('queued', 'running') AND attempts > 0 AND error IS NOT NULL"
		"   AND (is_absent OR done_at IS NULL) ORDER BY name, started_at DESC)"
		" ORDER BY 1, 2";
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(db_int(max_age)), error);
	g_autoptr(GString) problems = g_string_new(NULL);

	if (!rows || !check_clone(db, problems, error))
		return FALSE;
	for (int row = 0; row < PQntuples(rows); row++)
		g_string_append_printf(problems, "\n  \"%s\" %s",
				       db_get_text(rows, row, 0),
				       db_get_text(rows, row, 1));
	return !problems->len ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "the sources are not up to date:%s\n"
		    "hint: Run \"annals-index sync\"; \"annals-index status\" shows the errors.",
		    problems->str);
}
