/*
 * indexer/sync/run.c - bringing the sources up to date
 */
#include "indexer/sync/run.h"

#include "common/error.h"
#include "indexer/mail/fetch/fetch.h"
#include "indexer/progress.h"
#include "indexer/sync/repository.h"

/* More in a row mean that the server is down, not that some months are bad. */
#define MAX_FAILURES_IN_A_ROW 3

typedef struct {
	Db *db;
	Downloader downloader;
	GArray *skipped;      /* the sources given up on, for this run */
	GHashTable *failures; /* in a row, by the name of the source */
	guint failed;
} Run;

static char *
describe(const Source *source, const Job *job)
{
	return g_strdup_printf("%s%s%s", source->name, *job->key ? " " : "",
			       job->key);
}

static gboolean
record_failure(Run *run, const Source *source, const Job *job,
	       const GError *failure, GError **error)
{
	g_autofree char *what = describe(source, job);
	guint *in_a_row = g_hash_table_lookup(run->failures, source->name);

	if (!in_a_row) {
		in_a_row = g_new0(guint, 1);
		g_hash_table_insert(run->failures, g_strdup(source->name),
				    in_a_row);
	}

	/* A month that is simply gone must not hold up those before it. */
	if (failure->code != ANNALS_ERROR_NOT_FOUND &&
	    ++*in_a_row == MAX_FAILURES_IN_A_ROW)
		g_array_append_val(run->skipped, source->id);
	run->failed++;
	progress_warn("%s: %s", what, failure->message);
	return job_fail(run->db, job, failure, run->downloader.retry_after,
			error);
}

static gboolean
run_job(Run *run, Job *job, GError **error)
{
	g_autoptr(Source) source = source_load(run->db, job->source_id, error);
	g_autoptr(GError) failure = NULL;

	if (!source)
		return FALSE;
	run->downloader.retry_after = 0;
	if (job->kind == JOB_HISTORY ?
		    !repository_sync(run->db, source, &failure) :
		    !fetch_job(run->db, &run->downloader, source, job,
			       &failure))
		return record_failure(run, source, job, failure, error);
	g_hash_table_remove(run->failures, source->name);
	if (job->messages) {
		g_autofree char *what = describe(source, job);

		progress_say("%s: %" G_GUINT64_FORMAT " new message%s", what,
			     job->messages, job->messages == 1 ? "" : "s");
	}
	return job_succeed(run->db, job, error);
}

static gboolean
check_enabled(Db *db, const char *name, GError **error)
{
	g_autofree char *text = g_utf8_make_valid(name, -1);
	g_autoptr(PGresult) rows =
		db_query(db, "SELECT FROM sources WHERE name = $1 AND enabled",
			 DB_PARAMS(db_text(text)), error);

	if (!rows || PQntuples(rows) > 0)
		return rows != NULL;
	return fail(error, ANNALS_ERROR_NOT_FOUND,
		    "there is no source \"%s\"\n"
		    "hint: Add it with \"annals-index source add\".",
		    text);
}

/* A cron line with the wrong data folder would otherwise look healthy. */
static gboolean
warn_if_idle(Db *db, gboolean history, GError **error)
{
	g_autoptr(PGresult) rows = db_query(
		db,
		"SELECT FROM sources UNION ALL SELECT FROM code_history WHERE $1",
		DB_PARAMS(db_bool(history)), error);

	if (rows && PQntuples(rows) == 0)
		progress_warn(
			"there is no source to follow\n"
			"hint: Run \"annals-index source add\", or check ANNALS_DATA_DIR.");
	return rows != NULL;
}

gboolean
sources_run(Db *db, const char *name, gboolean history, GError **error)
{
	g_autoptr(GArray) skipped = g_array_new(FALSE, FALSE, sizeof(gint64));
	g_autoptr(GHashTable) failures =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GError) failure = NULL;
	Run run = { db, { 0 }, skipped, failures, 0 };
	JobFilter filter = { name, history, 0, skipped };

	if ((name && !check_enabled(db, name, error)) ||
	    !warn_if_idle(db, history, error) ||
	    !jobs_queue_sources(db, name, history, &filter.started, error))
		return FALSE;
	if (history && !name && !repository_sync_unlisted(db, &failure)) {
		progress_warn("%s", failure->message);
		run.failed++;
	}
	for (;;) {
		g_autoptr(Job) job = NULL;

		if (!jobs_claim(db, &filter, &job, error) ||
		    (job && !run_job(&run, job, error)))
			return FALSE;
		if (!job)
			break;
	}
	if (!run.failed)
		return TRUE;
	return fail(
		error, ANNALS_ERROR_SYSTEM,
		"%u job%s failed\n"
		"hint: What was fetched is stored, and the next run tries the rest again.",
		run.failed, run.failed == 1 ? "" : "s");
}
