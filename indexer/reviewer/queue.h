/*
 * indexer/reviewer/queue.h - the table reviews as a table of jobs
 *
 * A task is leased to the database session that claims it, as the jobs of
 * indexer/sources are, so a killed run's task is free at once. A series has one
 * running task at most. A task that is cancelled or forgotten meanwhile makes
 * each write under its lease fail with ANNALS_ERROR_CANCELLED.
 */
#pragma once

#include "common/db/ids.h"
#include "indexer/reviewer/requests.h"

typedef struct {
	gint64 id; /* 0 if there was none to claim */
	gint64 attempt;
	ReviewTask kind;
	char *post, *question;
	gint64 tokens_left, milliseconds_left; /* of its series' budgets */
	gint64 booked_tokens, booked_until;    /* by this attempt */
} Claim;

void claim_clear(Claim *claim);

/*
 * Queues a review of each series that is ours, open and whole, has had none,
 * and was posted within "days" of the newest. One that has partly landed would
 * only be told that it no longer applies.
 */
gboolean queue_new_series(Db *db, gint64 days, GError **error);

/*
 * Leases the oldest task that is not among "tried", after it has cancelled
 * those that are out of date. With "is_budgeted", it leases none unless the
 * day's budgets have room for a whole series', and sets *is_spent if they lack
 * it.
 */
gboolean queue_claim(Db *db, const Ids *tried, gboolean is_budgeted,
		     Claim *claim, gboolean *is_spent, GError **error);

/* A new array of the findings that stand for the series: see task.h. */
json_t *queue_read_earlier(Db *db, const Claim *claim, GError **error);

/* A new object of the passes' answers that earlier attempts have saved. */
json_t *queue_read_answers(Db *db, const Claim *claim, GError **error);

/*
 * Books the time, and the attempt's "tokens" so far, even if the task is
 * cancelled. Saves an answer too, unless "key" is NULL.
 */
gboolean queue_save_progress(Db *db, Claim *claim, gint64 tokens,
			     const char *key, const json_t *answer,
			     GError **error);

/* Stores what task_result() gave, all or nothing. */
gboolean queue_finish(Db *db, const Claim *claim, const json_t *result,
		      GError **error);

/*
 * Ends the lease. A task that is still running has failed for that "problem",
 * and the next run tries it again, unless this was its last attempt.
 */
gboolean queue_release(Db *db, const Claim *claim, const char *problem,
		       GError **error);
