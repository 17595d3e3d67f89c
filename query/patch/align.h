/*
 * query/patch/align.h - two diffs of one file, line against line
 *
 * As in git range-diff, the diffs themselves are compared, so neither has to
 * apply to anything.
 */
#pragma once

#include "query/patch/patch.h"

/* Each has a file's HunkLines in order, with a NULL before each hunk. */
typedef struct {
	GPtrArray *old, *new;
	GArray *hunks; /* where they differ: Hunks of indexes into those */
} Alignment;

typedef enum {
	ALIGN_EXACTLY, /* but for addresses and white space at line ends */
	ALIGN_LOOSELY, /* white space counts for nothing */
} AlignStyle;

/* The patch's name for a file: the same, else its only one that ends alike. */
const char *patch_name_for(const ParsedPatch *patch, const char *path);

/* Either path may be NULL, for a file that the patch leaves alone. */
gboolean alignment_init(Alignment *alignment, const ParsedPatch *old,
			const char *old_path, const ParsedPatch *new,
			const char *new_path, AlignStyle style, GError **error);
void alignment_clear(Alignment *alignment);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Alignment, alignment_clear)

/* Indexes into one side. "end" is past the last. */
typedef struct {
	guint start, end;
} Stretch;

/* Whether any of those lines is an addition or a removal. */
gboolean stretch_has_change(const GPtrArray *side, Stretch stretch);

/* The old lines that a new line is, or that it replaces. */
Stretch alignment_trace(const Alignment *alignment, guint index,
			gboolean *is_same);

/*
 * What a comment below the old side's line "patch_line" is about: the statement
 * that ends there, within the "quoted" lines. Empty if that side lacks the
 * line.
 */
Stretch alignment_subject(const Alignment *alignment, guint patch_line,
			  guint quoted);

/* Whether the new side changes those old lines, or adds to them. */
gboolean alignment_touches(const Alignment *alignment, Stretch old);
