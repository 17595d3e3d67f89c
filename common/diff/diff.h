/*
 * common/diff/diff.h - the lines that differ between two texts, as git has it
 *
 * Any thread may call it.
 */
#pragma once

#include "common/text/lines.h"

/* Lines count from 0; an empty side starts where the other's lines go. */
typedef struct {
	guint32 old_start, old_count;
	guint32 new_start, new_count;
} Hunk;

/*
 * git blame drops most of the texts' common tail before it compares them, and
 * git show does not. Now and then that changes which lines are paired.
 */
typedef enum {
	DIFF_AS_BLAME,
	DIFF_AS_SHOW,
	DIFF_AS_LINE_LOG, /* git log -L: as blame, but blind to indentation */
} DiffStyle;

/* Returns the Hunks, in order and without context. */
GArray *diff_lines(const Lines *old, const Lines *new, DiffStyle style,
		   GError **error);

/*
 * Given the hunks of DIFF_AS_BLAME, whether DIFF_AS_SHOW could change other
 * lines, rather than the same ones at most a little higher or lower.
 */
gboolean diff_styles_may_differ(const Lines *old, const Lines *new,
				const GArray *hunks);

/*
 * The stretch of unchanged lines before hunk "index", or after the last, as a
 * Hunk whose two counts are equal.
 */
Hunk diff_stretch_before(const GArray *hunks, guint index, guint32 old_lines);

/* git's test for a binary file. */
gboolean diff_is_binary(const char *bytes, gsize size);
