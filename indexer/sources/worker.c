#include "indexer/sources/worker.h"

#include "common/db/ids.h"
#include "common/error.h"
#include "indexer/progress.h"

/* More in a row mean that the server is down, not that some months are bad. */
#define MAX_FAILURES_IN_A_ROW 3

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
	while (!g_str_equal(job_kind_names[job->kind], db_get_text(rows, 0, 2)))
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

/* Leases the most urgent job, new mail first. Has no row if none is left. */
static PGresult *
claim(Db *db, const Worker *worker, const Ids *skipped, GError **error)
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
		"     AND j.kind = ANY ($2::text[])"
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
	g_autoptr(PGresult) rows = NULL;

	if (jobs_begin(db, error) && end_lapsed_leases(db, error))
		rows = db_query(db, sql,
				DB_PARAMS(db_text(worker->source),
					  db_text(worker->kinds),
					  db_int(worker->started),
					  ids_param(skipped)),
				error);
	return jobs_end(db, rows != NULL, error) ? g_steal_pointer(&rows) :
						   NULL;
}

static gboolean
unlock(Db *db, const Job *job, GError **error)
{
	return db_exec(
		db,
		"SELECT pg_advisory_unlock_shared(hashtext('annals jobs'), $1::int)",
		DB_PARAMS(db_int(job->id)), error);
}

static gboolean
record_success(Db *db, const Job *job, GError **error)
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

static gboolean
record_failure(Db *db, const Job *job, const GError *failure, GError **error)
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
	gboolean ok = jobs_begin(db, error) &&
		      db_exec(db, fail_sql,
			      DB_PARAMS(db_int(job->id), db_text(text),
					db_int(JOB_MAX_ATTEMPTS),
					db_int((gint64)job->messages),
					db_bool(is_absent)),
			      error) &&
		      (!job->retry_after ||
		       db_exec(db, pause_sql,
			       DB_PARAMS(db_int(job->source_id),
					 db_int(job->retry_after)),
			       error));

	return jobs_end(db, ok, error) && unlock(db, job, error);
}

/* "in_a_row" counts each source's failures since its last success. */
static gboolean
run_job(Db *db, Worker *worker, Job *job, GHashTable *in_a_row, Ids *skipped,
	GError **error)
{
	g_autoptr(Source) source = source_load(db, job->source_id, error);
	g_autoptr(GError) failure = NULL;
	gpointer key = GUINT_TO_POINTER(job->source_id);

	if (!source)
		return FALSE;

	g_autofree char *name =
		g_strconcat(source->name, *job->key ? " " : "", job->key, NULL);

	if (worker->func(db, source, job, worker->data, &failure)) {
		g_hash_table_remove(in_a_row, key);
		if (job->messages)
			progress_say("%s: %" G_GUINT64_FORMAT " new message%s",
				     name, job->messages,
				     job->messages == 1 ? "" : "s");
		return record_success(db, job, error);
	}

	/* A month that is simply gone must not hold up those before it. */
	guint count = GPOINTER_TO_UINT(g_hash_table_lookup(in_a_row, key)) +
		      (failure->code != ANNALS_ERROR_NOT_FOUND);

	g_hash_table_insert(in_a_row, key, GUINT_TO_POINTER(count));
	if (count == MAX_FAILURES_IN_A_ROW)
		ids_add(skipped, (guint32)source->id);
	worker->failed++;
	progress_warn("%s: %s", name, failure->message);
	return record_failure(db, job, failure, error);
}

gboolean
worker_run(Db *db, Worker *worker, GError **error)
{
	g_autoptr(GHashTable) in_a_row = g_hash_table_new(NULL, NULL);
	g_autoptr(Ids) skipped = ids_new();

	for (;;) {
		g_autoptr(PGresult) row = claim(db, worker, skipped, error);

		if (!row || PQntuples(row) == 0)
			return row != NULL;

		g_autoptr(Job) job = job_of_row(row);

		if (!run_job(db, worker, job, in_a_row, skipped, error))
			return FALSE;
	}
}
