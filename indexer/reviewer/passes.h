/*
 * indexer/reviewer/passes.h - conversations with the model, side by side
 */
#pragma once

#include "indexer/reviewer/task.h"

typedef struct {
	const char *name; /* its instructions are data/prompts/review-NAME.md */
	const char *shape;   /* of its answer */
	const json_t *input; /* shown after the series, or NULL */
	json_t *answer;	     /* borrowed from the task; NULL if it failed */
} Pass;

/*
 * Runs them at once, and notes each that fails as the task's problem. They
 * leave a share of the budgets for each of "later" more. Fails if the
 * checkpoint does, or if the series cannot be read.
 */
gboolean passes_run(Task *task, Pass *passes, gsize count, gsize later,
		    GError **error);
