/*
 * query/code/sweep.h - whether a commit changed a statement only mechanically
 *
 * A sweep makes the same small edit again and again. But so does a fix of one
 * mistake in several places, and to hide that would be the worse error. So the
 * more an edit could change behaviour, the more often it must be repeated, and
 * a commit that calls itself a fix must repeat it more often still.
 */
#pragma once

#include "query/code/intent.h"
#include "query/code/predecessor.h"

/* Of several in one statement, the last of these names them all. */
typedef enum {
	SWEEP_NONE,
	SWEEP_REWRAP,
	SWEEP_ADAPTATION, /* never sure, but the commit before explains more */
	SWEEP_SPELLING,
	SWEEP_TYPE,
	SWEEP_ARGUMENT,
	SWEEP_REPLACEMENT,
	SWEEP_RENAME,
	SWEEP_MOVE,
	SWEEP_IMPORT,
	SWEEP_REGENERATION,
	SWEEP_REVERT,
} Sweep;

const char *sweep_name(Sweep sweep);

typedef struct {
	Sweep sweep;
	gboolean is_sure; /* if not, it looks like that sweep but may matter */
} Verdict;

/* Judges the lines of one Rewrite, and remembers what it has counted. */
typedef struct {
	Rewrite *rewrite;
	gboolean is_ignored; /* the project lists the commit as one to pass */

	GHashTable *verdicts; /* by edit */
	gboolean knows_intent;
	Intent intent;
} Judge;

gboolean judge_line(Judge *judge, guint32 line, const Predecessor *before,
		    Verdict *verdict, GError **error);
void judge_clear(Judge *judge);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Judge, judge_clear)
