/*
 * indexer/sources/jobs.c - the durable table of what is to be fetched
 */
#include "indexer/sources/jobs.h"

#include "common/db/ids.h"
#include "common/error.h"

#define OLD_JOBS_PER_RUN 3

static const char *const kind_names[] = { "discover", "month", "thread",
					  "epoch", "history" };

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
		DB_PARAMS(db_int(source_id), db_text(kind_names[job->kind]),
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

static gboolean
end_transaction(Db *db, gboolean ok, GError **error)
{
	if (!ok)
		db_script(db, "ROLLBACK", NULL);
	return ok && db_script(db, "COMMIT", error);
}

/* The lock orders the runs' changes, which would otherwise race or deadlock. */
static gboolean
begin_transaction(Db *db, GError **error)
{
	return db_script(db, "BEGIN; LOCK jobs IN EXCLUSIVE MODE", error);
}

gboolean
jobs_queue_found(Db *db, gint64 source_id, const GPtrArray *found,
		 GError **error)
{
	gboolean ok = begin_transaction(db, error);

	for (guint i = 0; ok && i < found->len; i++)
		ok = queue_one(db, source_id, found->pdata[i], error);
	return end_transaction(
		db,
		ok && cancel_unlisted(db, source_id, found, error) &&
			queue_old(db, source_id, error),
		error);
}

static gboolean
end_lapsed_leases(Db *db, GError **error)
{
	static const char sql[] =
		"UPDATE jobs SET state = CASE WHEN attempts < $1 THEN 'queued' ELSE 'failed' END,"
		"       leased_by = NULL, leased_until = NULL,"
		"       error = 'the run that held it was stopped'"
		" WHERE state = 'running' AND (leased_until < now() OR NOT EXISTS ("
		"   SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = leased_by"
		"      AND objsubid = 2 AND classid = hashtext('annals jobs')::oid"
		"      AND objid = jobs.id::oid))";

	return db_exec(db, sql, DB_PARAMS(db_int(JOB_MAX_ATTEMPTS)), error);
}

static Job *
job_of_row(const PGresult *rows)
{
	Job *job = g_new0(Job, 1);

	job->id = db_get_int(rows, 0, 0);
	job->source_id = db_get_int(rows, 0, 1);
	while (!g_str_equal(kind_names[job->kind], db_get_text(rows, 0, 2)))
		job->kind++;
	job->key = g_strdup(db_get_text(rows, 0, 3));
	job->url = g_strdup(db_get_text(rows, 0, 4));
	job->fingerprint = g_strdup(db_get_text(rows, 0, 5));
	job->settles_at = db_get_time(rows, 0, 6);
	job->etag = g_strdup(db_get_text(rows, 0, 7));
	job->last_modified = g_strdup(db_get_text(rows, 0, 8));
	job->done_at = db_get_time(rows, 0, 9);
	return job;
}

gboolean
jobs_claim(Db *db, const JobFilter *filter, Job **job, GError **error)
{
	/* The advisory lock shows that this very session is still there. */
	static const char sql[] =
		"UPDATE jobs SET state = 'running', attempts = attempts + 1,"
		"       started_at = now(), leased_by = pg_backend_pid(),"
		"       leased_until = now() + interval '12 hours'"
		" WHERE id = ("
		"  SELECT j.id FROM jobs j JOIN sources s ON s.id = source_id"
		"   WHERE state IN ('queued', 'failed') AND run_after <= now()"
		"     AND enabled AND name = coalesce($1, name) AND s.id <> ALL ($4)"
		"     AND ($2 OR j.kind <> 'history')"
		"     AND (attempts = 0 OR extract(epoch FROM started_at) * 1000000 < $3)"
		"     AND NOT EXISTS (SELECT FROM jobs r"
		"       WHERE r.source_id = s.id AND r.state = 'running')"
		"   ORDER BY j.kind <> 'discover',"
		"     j.kind = 'month' AND done_at >= settles_at IS TRUE,"
		"     least(settles_at, now()) DESC, settles_at DESC NULLS LAST,"
		"     length(key) DESC, key DESC LIMIT 1)"
		" RETURNING id, source_id, kind, key, url, fingerprint, settles_at,"
		"   etag, last_modified, done_at,"
		"   pg_try_advisory_lock_shared(hashtext('annals jobs'), id::int)";
	const GArray *skipped = filter->skipped;
	g_autoptr(PGresult) rows = NULL;

	*job = NULL;
	if (begin_transaction(db, error) && end_lapsed_leases(db, error))
		rows = db_query(db, sql,
				DB_PARAMS(db_text(filter->name),
					  db_bool(filter->history),
					  db_int(filter->started),
					  longs_param(skipped)),
				error);
	if (!end_transaction(db, rows != NULL, error))
		return FALSE;
	if (PQntuples(rows))
		*job = job_of_row(rows);
	return TRUE;
}

static gboolean
unlock(Db *db, const Job *job, GError **error)
{
	return db_exec(
		db,
		"SELECT pg_advisory_unlock_shared(hashtext('annals jobs'), $1::int)",
		DB_PARAMS(db_int(job->id)), error);
}

gboolean
job_succeed(Db *db, const Job *job, GError **error)
{
	static const char sql[] =
		"UPDATE jobs SET state = 'done', attempts = 0, error = $6,"
		"       gaps = CASE WHEN $6 IS NULL THEN 0 ELSE gaps + 1 END, is_absent = false,"
		"       leased_by = NULL, leased_until = NULL, done_at = started_at,"
		"       done_fingerprint = $2, etag = $3, last_modified = $4,"
		"       messages = messages + $5"
		" WHERE id = $1 AND leased_by = pg_backend_pid()";

	return db_exec(db, sql,
		       DB_PARAMS(db_int(job->id), db_text(job->fingerprint),
				 db_text(job->etag),
				 db_text(job->last_modified),
				 db_int((gint64)job->messages),
				 db_text(job->gap)),
		       error) &&
	       unlock(db, job, error);
}

gboolean
job_fail(Db *db, const Job *job, const GError *failure, gint64 retry_after,
	 GError **error)
{
	/* New mail is tried at every run; a broken old month, once a day. */
	static const char fail_sql[] =
		"UPDATE jobs SET state = CASE WHEN attempts < $3 THEN 'queued' ELSE 'failed' END,"
		"       error = $2, leased_by = NULL, leased_until = NULL,"
		"       messages = messages + $4, is_absent = $5,"
		"       run_after = CASE WHEN attempts >= $3"
		"         AND (kind = 'thread' OR settles_at < now())"
		"         THEN now() + interval '1 day' ELSE run_after END"
		" WHERE id = $1 AND leased_by = pg_backend_pid()";
	static const char pause_sql[] =
		"UPDATE jobs SET run_after = greatest(run_after, now() + $2 * interval '1 second')"
		" WHERE source_id = $1";
	g_autofree char *text = g_utf8_make_valid(failure->message, -1);
	gboolean is_absent = (failure->code == ANNALS_ERROR_NOT_FOUND ||
			      failure->code == ANNALS_ERROR_INVALID);
	gboolean ok = begin_transaction(db, error) &&
		      db_exec(db, fail_sql,
			      DB_PARAMS(db_int(job->id), db_text(text),
					db_int(JOB_MAX_ATTEMPTS),
					db_int((gint64)job->messages),
					db_bool(is_absent)),
			      error) &&
		      (!retry_after || db_exec(db, pause_sql,
					       DB_PARAMS(db_int(job->source_id),
							 db_int(retry_after)),
					       error));

	return end_transaction(db, ok, error) && unlock(db, job, error);
}
