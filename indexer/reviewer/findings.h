/*
 * indexer/reviewer/findings.h - what a task finds, and what became of the
 * findings before it
 *
 * Each function adds to the task's findings. They are called in this order.
 */
#pragma once

#include "indexer/reviewer/evidence.h"
#include "indexer/reviewer/task.h"

/* clang-format off */
#define FINDINGS_SHAPE \
	"{findings:[{" PLACE_SHAPE " severity:(error|warning|note) text:str " EVIDENCE_SHAPE "}]}"
#define VERIFY_SHAPE \
	"{verdicts:[{id:int verdict:(open|fixed) path?:str line?:int code?:str reason?:str}]}"
#define REFUTE_SHAPE \
	"{verdicts:[{id:int verdict:(stands|refuted|preexisting|duplicate) reason?:str}]}"
/* clang-format on */

/* Those of review_patch. An earlier one of them that is gone is fixed. */
gboolean findings_check(Task *task, GError **error);

/* A new array of the model's earlier findings that are open, for it to verify.
 */
json_t *findings_to_verify(const Task *task);

/* The model's earlier findings, by that pass's answer, which may be NULL. */
gboolean findings_carry_over(Task *task, const json_t *answer, GError **error);

/*
 * Appends to "candidates" those of a pass's findings whose line and quotes are
 * real, and that are not known already. "answer" may be NULL.
 */
gboolean findings_propose(Task *task, json_t *candidates, const char *pass,
			  const json_t *answer, GError **error);

/* A new object that shows the candidates and what is known, to be refuted. */
json_t *findings_to_refute(const Task *task, const json_t *candidates);

/* The candidates that outlast that pass's answer. Without one, none does. */
void findings_accept(Task *task, const json_t *candidates,
		     const json_t *answer);
