/*
 * query/code/revision.h - from what a caller writes to commits
 *
 * docs/revisions.md lists the spellings. code_addr() in the schema takes the
 * same ones, for SQL, but for those of a posted series.
 */
#pragma once

#include "common/history/refs.h"
#include "query/code/overlay.h"

typedef struct {
	CommitId commit;
	const Ref *base; /* the ref that it began with, or NULL for a SHA */
	const Overlay *overlay; /* what a series makes of the commit, or NULL */
} Revision;

static inline gboolean
revisions_equal(const Revision *a, const Revision *b)
{
	return a->commit == b->commit && a->overlay == b->overlay;
}

/* A new reference. */
Tree *revision_tree(Store *store, const Revision *revision, GError **error);

/* NULL or "" is the default revision. */
gboolean revision_resolve(Store *store, const char *spelling,
			  Revision *revision, GError **error);

/* The same inside a path or a range, where a series' ID is percent-encoded. */
gboolean revision_resolve_encoded(Store *store, const char *spelling,
				  Revision *revision, GError **error);

/* A branch or a tag by its name, in any case; NULL if there is none. */
const Ref *refs_find(const Refs *refs, const char *name, gboolean is_tag);

/* The branch that it was named from, else the first ref that reaches it. */
const Ref *revision_branch(Store *store, const Revision *revision,
			   GError **error);

typedef struct {
	Bitset *commits;
	Bitset *reached; /* those, and all their ancestors */
} Range;

/*
 * "A..B", "A..", "..B", a revision with its ancestors, or "all" for every
 * branch and tag. NULL or "" is every branch. A posted series has no commits,
 * so it stands for its base.
 */
gboolean range_resolve(Store *store, const char *spelling, Range *range,
		       GError **error);
void range_clear(Range *range);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Range, range_clear)

/* A branch as it was just before "time". */
gboolean revision_of_branch_at(Store *store, const char *branch, gint64 time,
			       Revision *revision, GError **error);
