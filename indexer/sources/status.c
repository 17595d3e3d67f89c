/*
 * indexer/sources/status.c - how the sources and their jobs stand
 */
#include "indexer/sources/sources.h"

#include <errno.h>
#include <unistd.h>

#include "common/error.h"

#define MAX_ERRORS_SHOWN 10

/*
 * A source is as fresh as the least fresh of its jobs that bring new mail. An
 * epoch that is unchanged is as fresh as the discovery that says so.
 */
#define SOURCE_ROWS                                                             \
	"SELECT s.id, s.kind, s.name, s.config::text, s.enabled, s.created_at," \
	"  (SELECT CASE WHEN count(*) = count(done_at) THEN min(done_at) END"   \
	"     FROM jobs j WHERE source_id = s.id AND state <> 'cancelled'"      \
	"      AND (j.kind IN ('discover', 'history')"                          \
	"           OR j.kind = 'epoch' AND state <> 'done'"                    \
	"           OR settles_at > coalesce(done_at, now()))) AS synced_at"    \
	"  FROM source_configs s"

static gboolean
put_counts(Db *db, json_t *counts, gint64 source_id, GError **error)
{
	static const char sql[] =
		"SELECT s.state, count(j.id)"
		"  FROM unnest('{queued,running,done,failed}'::text[])"
		"       WITH ORDINALITY s (state, place)"
		"  LEFT JOIN jobs j ON j.state = s.state AND $1 IN (0, source_id)"
		" GROUP BY s.state, place ORDER BY place";
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(db_int(source_id)), error);

	for (int row = 0; rows && row < PQntuples(rows); row++)
		json_put_int(counts, db_get_text(rows, row, 0),
			     db_get_int(rows, row, 1));
	return rows != NULL;
}

json_t *
sources_list(Db *db, GError **error)
{
	g_autoptr(PGresult) rows =
		db_query(db, SOURCE_ROWS " ORDER BY s.name", NULL, error);
	g_autoptr(json_t) list = json_array();

	if (!rows)
		return NULL;
	for (int row = 0; row < PQntuples(rows); row++) {
		json_t *source = json_push_object(list);

		json_put_text(source, "name", db_get_text(rows, row, 2));
		json_put_int(source, "id", db_get_int(rows, row, 0));
		json_put_text(source, "kind", db_get_text(rows, row, 1));
		json_put(source, "config",
			 json_loads(db_get_text(rows, row, 3), 0, NULL));
		json_put_bool(source, "enabled", db_get_bool(rows, row, 4));
		json_put_time(source, "created_at", db_get_time(rows, row, 5));
		if (PQgetisnull(rows, row, 6))
			json_put(source, "synced_at", json_null());
		else
			json_put_time(source, "synced_at",
				      db_get_time(rows, row, 6));
		if (!put_counts(db, json_put_object(source, "jobs"),
				db_get_int(rows, row, 0), error))
			return NULL;
	}
	return g_steal_pointer(&list);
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
		"SELECT s.name, j.kind, key, state, attempts, error"
		"  FROM jobs j JOIN sources s ON s.id = source_id"
		" WHERE state = 'running' OR error IS NOT NULL AND state <> 'cancelled'"
		" ORDER BY state = 'running' DESC, started_at DESC LIMIT $1";
	g_autoptr(json_t) status = json_object();
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(db_int(MAX_ERRORS_SHOWN)), error);

	if (!rows || !put_counts(db, status, 0, error))
		return NULL;

	json_t *recent = json_put_array(status, "unfinished");

	for (int row = 0; row < PQntuples(rows); row++) {
		json_t *job = json_push_object(recent);

		json_put_text(job, "source", db_get_text(rows, row, 0));
		json_put_text(job, "kind", db_get_text(rows, row, 1));
		json_put_text(job, "key", db_get_text(rows, row, 2));
		json_put_text(job, "state", db_get_text(rows, row, 3));
		json_put_int(job, "attempts", db_get_int(rows, row, 4));
		json_put_text(job, "error", db_get_text(rows, row, 5));
	}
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
		" WHERE NOT EXISTS (SELECT FROM sources WHERE kind = 'repository')";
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
		"     WHERE NOT EXISTS (SELECT FROM sources WHERE kind = 'repository'))"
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
