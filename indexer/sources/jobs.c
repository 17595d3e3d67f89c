/*
 * indexer/sources/jobs.c - what is queued, and when again
 */
#include "indexer/sources/jobs.h"

#define OLD_JOBS_PER_RUN 3

const char *const job_kind_names[] = { "discover", "month", "thread", "epoch",
				       "history" };

void
job_free(Job *job)
{
	g_free(job->key);
	g_free(job->url);
	g_free(job->fingerprint);
	g_free(job->etag);
	g_free(job->last_modified);
	g_free(job->gap);
	g_free(job);
}

gboolean
jobs_queue_sources(Db *db, const char *name, gboolean history, gint64 *now,
		   GError **error)
{
	static const char sql[] =
		"WITH queued AS ("
		"  INSERT INTO jobs (source_id, kind, key)"
		"  SELECT id, CASE kind WHEN 'repository' THEN 'history' ELSE 'discover' END, ''"
		"    FROM sources WHERE enabled AND name = coalesce($1, name)"
		"     AND ($2 OR kind <> 'repository') ORDER BY id"
		"  ON CONFLICT (source_id, kind, key) DO UPDATE SET state = 'queued'"
		"  WHERE jobs.state IN ('done', 'cancelled'))"
		"SELECT (extract(epoch FROM now()) * 1000000)::int8";
	g_autoptr(PGresult) rows = db_query(
		db, sql, DB_PARAMS(db_text(name), db_bool(history)), error);

	if (rows)
		*now = db_get_int(rows, 0, 0);
	return rows != NULL;
}

gboolean
jobs_reset(Db *db, const char *name, GError **error)
{
	static const char sql[] =
		"UPDATE jobs j SET done_at = NULL, etag = NULL, last_modified = NULL,"
		"       state = CASE state WHEN 'done' THEN 'queued' ELSE state END"
		"  FROM sources s WHERE s.id = source_id AND name = coalesce($1, name)"
		"   AND j.kind IN ('month', 'thread', 'epoch')";

	return db_exec(db, sql, DB_PARAMS(db_text(name)), error);
}

static gboolean
queue_one(Db *db, gint64 source_id, const Job *job, GError **error)
{
	static const char sql[] =
		"INSERT INTO jobs AS j (source_id, kind, key, url, settles_at, fingerprint)"
		" VALUES ($1, $2, $3, $4, $5, $6)"
		" ON CONFLICT (source_id, kind, key) DO UPDATE"
		" SET url = $4, fingerprint = $6, state = CASE"
		"   WHEN j.state NOT IN ('done', 'cancelled') THEN j.state"
		"   WHEN j.done_at IS NULL OR j.done_at < $5"
		"     OR j.error IS NOT NULL AND (j.gaps < $7"
		"       OR j.done_at < now() - (j.gaps - $7 + 1) * interval '1 day')"
		"     OR j.kind = 'epoch' AND ($6 = j.done_fingerprint) IS NOT TRUE"
		"     OR j.kind = 'thread' AND (j.url <> $4 OR j.done_at < now() - interval '1 day')"
		"   THEN 'queued' ELSE 'done' END"
		" WHERE (j.state, j.url, j.fingerprint) IS DISTINCT FROM ('done', $4, $6)"
		"    OR j.kind <> 'month' OR j.done_at < $5 OR j.error IS NOT NULL";

	return db_exec(
		db, sql,
		DB_PARAMS(db_int(source_id), db_text(job_kind_names[job->kind]),
			  db_text(job->key), db_text(job->url),
			  db_optional(job->settles_at != 0,
				      db_time(job->settles_at)),
			  db_text(job->fingerprint), db_int(JOB_MAX_ATTEMPTS)),
		error);
}

/* Threads are moved between lists, and lost mail turns up years later. */
static gboolean
queue_old(Db *db, gint64 source_id, GError **error)
{
	static const char sql[] =
		"UPDATE jobs SET state = 'queued' WHERE id IN ("
		"  SELECT id FROM jobs WHERE source_id = $1 AND state = 'done'"
		"     AND kind = 'month' AND done_at < now() - interval '30 days'"
		"   ORDER BY done_at LIMIT $2)";

	return db_exec(db, sql,
		       DB_PARAMS(db_int(source_id), db_int(OLD_JOBS_PER_RUN)),
		       error);
}

/* What an archive has withdrawn would otherwise fail for ever. */
static gboolean
cancel_unlisted(Db *db, gint64 source_id, const GPtrArray *found,
		GError **error)
{
	static const char sql[] =
		"UPDATE jobs SET state = 'cancelled'"
		" WHERE source_id = $1 AND kind <> 'discover'"
		"   AND state NOT IN ('running', 'cancelled') AND key <> ALL ($2)";
	g_autofree const char **keys = g_new(const char *, found->len);

	for (guint i = 0; i < found->len; i++)
		keys[i] = ((const Job *)found->pdata[i])->key;
	return db_exec(db, sql,
		       DB_PARAMS(db_int(source_id), db_texts(keys, found->len)),
		       error);
}

/* The lock orders the runs' changes, which would otherwise race or deadlock. */
gboolean
jobs_begin(Db *db, GError **error)
{
	return db_script(db, "BEGIN; LOCK jobs IN EXCLUSIVE MODE", error);
}

gboolean
jobs_end(Db *db, gboolean ok, GError **error)
{
	if (!ok)
		db_script(db, "ROLLBACK", NULL);
	return ok && db_script(db, "COMMIT", error);
}

gboolean
jobs_queue_found(Db *db, gint64 source_id, const GPtrArray *found,
		 GError **error)
{
	gboolean ok = jobs_begin(db, error);

	for (guint i = 0; ok && i < found->len; i++)
		ok = queue_one(db, source_id, found->pdata[i], error);
	return jobs_end(db,
			ok && cancel_unlisted(db, source_id, found, error) &&
				queue_old(db, source_id, error),
			error);
}
