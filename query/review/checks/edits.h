/*
 * query/review/checks/edits.h - the lines of code that some patches change
 *
 * Comments, #includes and lines as short as "}" are left out, and so is white
 * space. A line that is removed in one place and added in another has only
 * moved, and is no net change.
 */
#pragma once

#include "query/patch/patch.h"
#include "query/review/checks/finding.h"

/* A run of removed and added lines. */
typedef struct {
	const PatchFile *file;
	FileLine place; /* on the patch's new side */
	const HunkLine *first, *end;
	guint removed, added;		/* how many lines count */
	guint64 removed_sum, added_sum; /* of their hashes */
	guint64 above, below;		/* the nearest other lines, or 0 */
} Edit;

typedef struct {
	GArray *list; /* of Edit */
	GHashTable
		*net; /* by a line's hash, how often it is added less removed */
} Edits;

/* It borrows the patches. */
void edits_init(Edits *edits, Patch *const *patches, guint count);
void edits_clear(Edits *edits);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Edits, edits_clear)

static inline const Edit *
edits_at(const Edits *edits, guint index)
{
	return &g_array_index(edits->list, Edit, index);
}

typedef enum {
	SAME_WAY = 1,
	OTHER_WAY = -1,
} Direction;

/* Whether a line is a net change, of its own sign or of the other. */
gboolean edits_have(const Edits *edits, const HunkLine *line, Direction way);

typedef struct {
	guint shared, total;
} Share;

/* How many of its net changes one set of Edits shares with another. */
typedef struct {
	Share all, removed;
	FileLine place; /* of its first Edit that has one */
} Overlap;

/* With a "path", only its changes to that file count. */
Overlap edits_overlap(const Edits *edits, const char *path, const Edits *other,
		      Direction way);

/* Whether they are mostly the same change. */
gboolean share_is_large(Share share);

/*
 * Its first changed line: by its index, and as a line of the new side. Without
 * a hunk, the place is the whole file.
 */
guint hunk_first_change(const PatchHunk *hunk);
FileLine hunk_place(const PatchFile *file, const PatchHunk *hunk);

/* Whether it begins a comment, or seems to go on with one. */
gboolean line_is_comment(Span text);
