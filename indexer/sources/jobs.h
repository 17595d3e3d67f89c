/*
 * indexer/sources/jobs.h - the durable table of what is to be fetched
 *
 * These queue jobs, and worker.h runs them.
 */
#pragma once

#include "common/db/db.h"

/* After this many, a job is shown as failed. It is still tried now and then. */
#define JOB_MAX_ATTEMPTS 5

typedef enum {
	JOB_DISCOVER,
	JOB_MONTH,
	JOB_THREAD,
	JOB_EPOCH,
	JOB_HISTORY,
} JobKind;

/* By JobKind, the values of jobs.kind. */
extern const char *const job_kind_names[];

/* The columns of table jobs. Strings but the key may be NULL. */
typedef struct {
	gint64 id, source_id;
	JobKind kind;
	char *key, *url, *fingerprint;
	gint64 settles_at; /* 0 unless it is a month */
	gint64 done_at;	   /* 0 before its first success */
	char *etag, *last_modified;

	/* What this attempt added, and what it had to go without. */
	guint64 messages;
	char *gap; /* has the job queued again, ever more rarely */

	/*
	 * After a failure: the seconds for which to hold back the whole source.
	 */
	gint64 retry_after;
} Job;

void job_free(Job *job);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/*
 * Queues each list's discovery, and with "history" the repository's sync. With
 * "name", only that source's. Sets *now to the database's time in microseconds.
 */
gboolean jobs_queue_sources(Db *db, const char *name, gboolean history,
			    gint64 *now, GError **error);

/*
 * Queues the Jobs that a discovery found, if they are new or may have changed,
 * and a few old ones that have not been checked for a month.
 */
gboolean jobs_queue_found(Db *db, gint64 source_id, const GPtrArray *found,
			  GError **error);

/* Has the lists' mail, or that of list "name", downloaded as if it were new. */
gboolean jobs_reset(Db *db, const char *name, GError **error);

/* A transaction that changes several jobs. Its end commits it if "ok". */
gboolean jobs_begin(Db *db, GError **error);
gboolean jobs_end(Db *db, gboolean ok, GError **error);
