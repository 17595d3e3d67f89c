/*
 * indexer/sources/worker.h - running the jobs of the job table
 *
 * A job is leased to the database session that claims it, so a killed run's
 * jobs are free at once. A source has one running job at most: a run that finds
 * it busy leaves the work that it queued to the run that is at it.
 *
 * A failure is reported and recorded, and the other jobs go on. After three in
 * a row, the rest of that source waits for the next run.
 */
#pragma once

#include "indexer/sources/jobs.h"
#include "indexer/sources/sources.h"

/* Does one job. It may set those members of the job that tell of an attempt. */
typedef gboolean JobFunc(Db *db, const Source *source, Job *job, gpointer data,
			 GError **error);

typedef struct {
	const char *kinds;  /* those that it takes, as in "{month,thread}" */
	const char *source; /* the name of the only one to work on, or NULL */
	JobFunc *func;
	gpointer data;
	gint64 started; /* from jobs_queue_sources(); no job is tried twice
			   since */
	guint failed;	/* counts jobs */
} Worker;

/* Runs jobs until none is left. Only the database's failure fails it. */
gboolean worker_run(Db *db, Worker *worker, GError **error);
