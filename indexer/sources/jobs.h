/*
 * indexer/sources/jobs.h - the durable table of what is to be fetched
 *
 * A job is leased to the database session that claims it, so a killed run's
 * jobs are free at once. A source has one running job at most: a run that finds
 * it busy leaves the work that it queued to the run that is at it.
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

/* The columns of table jobs. Strings but the key may be NULL. */
typedef struct {
	gint64 id, source_id;
	JobKind kind;
	char *key, *url, *fingerprint;
	gint64 settles_at; /* 0 unless it is a month */
	gint64 done_at;	   /* 0 before its first success */
	char *etag, *last_modified;
	guint64 messages; /* added by this attempt */
	char *gap;	  /* what this attempt had to go without */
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

/* Which jobs a run takes. */
typedef struct {
	const char *name; /* of one source, or NULL */
	gboolean history;
	gint64 started;	       /* a job tried since then is not tried again */
	const GArray *skipped; /* gint64 ids of sources */
} JobFilter;

/* Leases the most urgent job: new mail first. *job is NULL if none is left. */
gboolean jobs_claim(Db *db, const JobFilter *filter, Job **job, GError **error);

/*
 * Both end the lease. A job that succeeds with a gap is queued again by the
 * next discoveries, and then ever more rarely. A server's "retry_after" holds
 * back its whole source.
 */
gboolean job_succeed(Db *db, const Job *job, GError **error);
gboolean job_fail(Db *db, const Job *job, const GError *failure,
		  gint64 retry_after, GError **error);
