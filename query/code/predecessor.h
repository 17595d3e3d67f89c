/*
 * query/code/predecessor.h - what each line that a commit wrote was before
 *
 * Blame stops at the commit that last touched a line. This takes one step more,
 * to the statement that the commit edited, moved or copied to make it.
 */
#pragma once

#include "common/history/commit.h"
#include "query/code/edits.h"
#include "query/code/pairing.h"

typedef enum {
	FROM_NOWHERE,
	FROM_ITS_PLACE,
	FROM_A_REORDERING, /* see moves_may_reorder() */
	FROM_A_MOVE,
	FROM_AN_IMPORT,
	FROM_A_PATTERN, /* a file that lives on: see query/code/copies.h */
	FROM_A_REVERT,	/* as it was before the commit that this one undoes */
} Whence;

typedef struct {
	Whence whence;
	VersionId version;
	guint32 start, end;    /* the old statement's lines */
	Comparison comparison; /* has the old line */
} Predecessor;

static inline void
predecessor_clear(Predecessor *before)
{
	comparison_clear(&before->comparison);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Predecessor, predecessor_clear)

/* One commit's change to one file. It loads other files as they are needed. */
typedef struct {
	ToolCall *call;
	Store *store;
	Commit *commit;
	Version *version;
	GPtrArray *own; /* a Pairing for each origin, or one with no old side */

	GArray *changes;    /* see rewrite_changes() */
	GHashTable *others; /* from an index of those to its Pairing */
	gboolean knows_original, is_continued;
	Pairing *copy;	     /* from the original of a new file; may be NULL */
	GPtrArray *restored; /* Pairings from before each reverted commit */
} Rewrite;

Rewrite *rewrite_open(ToolCall *call, Store *store, CommitId commit,
		      PathId path, GError **error);
void rewrite_free(Rewrite *rewrite);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rewrite, rewrite_free)

/* For a line of the commit's version, from 0. "before" must be zeroed. */
gboolean rewrite_find_predecessor(Rewrite *rewrite, guint32 line,
				  Predecessor *before, GError **error);

/*
 * These lend the FileChanges of the commit's other files, those that lost the
 * most lines first, and the Pairing of one. A merge has none.
 */
const GArray *rewrite_changes(Rewrite *rewrite, GError **error);
const Pairing *rewrite_pairing(Rewrite *rewrite, guint index, GError **error);
