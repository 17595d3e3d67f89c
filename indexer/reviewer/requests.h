/*
 * indexer/reviewer/requests.h - asking the reviewer, and reading its answers
 *
 * A request is a row of the table reviews, which "annals-index review" works
 * off. None of these begins a transaction, so a caller may put one in its own.
 *
 * "post" is the Message-ID of a cover letter or a part, as it is stored. Each
 * function that takes one fails with ANNALS_ERROR_NOT_FOUND unless "link" has
 * put it in a series.
 */
#pragma once

#include "common/db/db.h"
#include "common/json/fields.h"

#define MAX_QUESTION_BYTES 4000

typedef enum {
	TASK_REVIEW,
	TASK_DESCRIBE,
	TASK_VERIFY, /* check the open findings again */
	TASK_ASK,
} ReviewTask;

/* By ReviewTask, the values of reviews.task. It ends with NULL. */
extern const char *const review_task_names[];

/* "name" must be one of those. */
ReviewTask review_task_named(const char *name);

/* Fails with ANNALS_ERROR_INVALID unless a TASK_ASK has a usable question. */
gboolean review_check_question(ReviewTask task, const char *question,
			       GError **error);

/*
 * Queues a task on the version that "post" belongs to, and sets *id, if that is
 * not NULL, to its reviews.id. If the same task is queued or running, that is
 * the one. Only TASK_ASK takes a question: one that is empty or too long fails
 * with ANNALS_ERROR_INVALID.
 */
gboolean review_request(Db *db, const char *post, ReviewTask task,
			const char *question, gint64 *id, GError **error);

/*
 * Cancels the unfinished tasks on all versions of the series, and sets *count,
 * if that is not NULL. A worker that is at one stops, and stores nothing.
 */
gboolean review_cancel(Db *db, const char *post, guint *count, GError **error);

/*
 * Dismisses a finding in all versions of its series, also in those to come, or
 * takes that back. Fails with ANNALS_ERROR_NOT_FOUND if there is no such id.
 */
gboolean review_dismiss(Db *db, gint64 finding, gboolean dismissed,
			GError **error);

/*
 * Returns a new object for a row of reviews, or fails with
 * ANNALS_ERROR_NOT_FOUND. A field with "?" is absent where it would be null.
 *
 *	review_id message_id parts[] task question? state finished_at? base?
 *	model? text? evidence[] problem? dropped tokens milliseconds
 *	is_current	its version is the newest, and the series is open
 *	findings[{finding_id kind severity path? line? text evidence[]
 *		  by_model status}]
 *
 * Only a complete or partial task has a text or findings. A finding's status is
 * open, preexisting, fixed or dismissed, and they come in that order.
 */
json_t *review_read(Db *db, gint64 id, GError **error);
