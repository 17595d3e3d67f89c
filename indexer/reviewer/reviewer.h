/*
 * indexer/reviewer/reviewer.h - the worker behind "annals-index review"
 *
 * docs/reviewer.md explains it.
 */
#pragma once

#include "indexer/reviewer/task.h"
#include "indexer/status.h"

/*
 * Queues the series of the last "days", which may be 0, and then does each task
 * that waits. One that fails is reported and the others go on, unless the chat
 * endpoint is down. The run then fails at its end.
 */
gboolean reviewer_run(Db *db, gint64 days, GError **error);

/*
 * Does a task without a database of its own, and so stores and books nothing.
 * The task has its kind, its question and what to review. The tools show
 * nothing from "until" on, unless that is NULL. Returns a new object.
 */
json_t *reviewer_try(Task *task, const char *until, GError **error);

StatusFunc reviewer_status;
