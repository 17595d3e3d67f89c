/*
 * query/code/trail.h - the commits that changed a statement, back to its first
 */
#pragma once

#include "query/code/sweep.h"

/* What one commit did to one line. */
typedef struct {
	Tag tag;       /* the commit, and where the line was after it */
	guint32 index; /* the line of the slice that led here, or TRAIL_BESIDE
			*/
	Verdict verdict;
} TrailStep;

/* For another line of the same statement. */
#define TRAIL_BESIDE G_MAXUINT32

typedef struct {
	ToolCall *call;
	Store *store;
	GHashTable *ignored; /* as in query/code/attribution.h */

	/* Stop at each line's first step that is no sure sweep. */
	gboolean only_sweeps;

	/* This sets it if a line was not followed to its end. */
	gboolean is_cut;
} Trail;

/*
 * Follows the slice's lines whose tags name "commit", or all if that is 0.
 * Returns the TrailSteps. Those of one line are in order, the newest first.
 */
GArray *trail_follow(Trail *trail, const Slice *slice, CommitId commit,
		     GError **error);

/*
 * Moves each tag back through sweeps, and returns how many commits were passed,
 * or -1.
 */
gint64 trail_look_through(Trail *trail, Slice *slice, GError **error);
