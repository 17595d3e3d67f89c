/*
 * query/review/checks/likeness.h - whether two series do the same job
 *
 * A series may do several, so each part of one is compared with each of the
 * other.
 */
#pragma once

#include "common/tool/tool.h"
#include "query/review/checks/edits.h"

typedef enum {
	LIKENESS_NONE,
	LIKENESS_RIVAL, /* mainly they replace the same lines, or add one file
			 */
	LIKENESS_SAME,	/* most of the changed lines are the same */
	LIKENESS_IDENTICAL, /* nearly all are */
} Likeness;

/* An array with the Edits of each of the Patches. */
GArray *edits_of_parts(const GPtrArray *patches);

/* The two parts that are most alike. */
typedef struct {
	Likeness likeness;
	guint part;	/* theirs, from 0 */
	FileLine place; /* in ours */
} Match;

/* It stops early if the call is out of time. */
Match match_parts(const ToolCall *call, const GArray *ours,
		  const GArray *theirs);
