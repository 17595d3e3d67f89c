/*
 * indexer/sync/run.c - bringing the sources up to date
 */
#include "indexer/sync/run.h"

#include "common/error.h"
#include "indexer/mail/fetch/fetch.h"
#include "indexer/progress.h"
#include "indexer/sources/worker.h"
#include "indexer/sync/repository.h"

#define MAIL_KINDS "discover,month,thread,epoch"

static gboolean
run_job(Db *db, const Source *source, Job *job, gpointer data, GError **error)
{
	Downloader *downloader = data;

	if (job->kind == JOB_HISTORY)
		return repository_sync(db, source, error);
	downloader->retry_after = 0;

	gboolean ok = fetch_job(db, downloader, source, job, error);

	job->retry_after = downloader->retry_after;
	return ok;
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
	g_autoptr(GError) failure = NULL;
	Downloader downloader = { 0 };
	Worker worker = { .kinds = history ? "{" MAIL_KINDS ",history}" :
					     "{" MAIL_KINDS "}",
			  .source = name,
			  .func = run_job,
			  .data = &downloader };

	if ((name && !check_enabled(db, name, error)) ||
	    !warn_if_idle(db, history, error) ||
	    !jobs_queue_sources(db, name, history, &worker.started, error))
		return FALSE;
	if (history && !name && !repository_sync_unlisted(db, &failure)) {
		progress_warn("%s", failure->message);
		worker.failed++;
	}
	if (!worker_run(db, &worker, error))
		return FALSE;
	if (!worker.failed)
		return TRUE;
	return fail(
		error, ANNALS_ERROR_SYSTEM,
		"%u job%s failed\n"
		"hint: What was fetched is stored, and the next run tries the rest again.",
		worker.failed, worker.failed == 1 ? "" : "s");
}
