/*
 * query/review/rebase.h - a patch as it would be on a later version's base
 *
 * Two versions of a patch also differ where the code under them has changed.
 * So the earlier change to a file is merged into the file that the later one
 * starts from, and only then are the two compared.
 */
#pragma once

#include "query/code/draft.h"
#include "query/links/interdiff.h"

/* A posted series, or else a commit. It borrows these. */
typedef struct {
	const char *message_id;
	CommitId commit;
	const Patch *diff; /* the commit's */
} RebaseSide;

typedef struct Rebase Rebase;

/*
 * Nothing is read until it is needed. With "whole", any part of a series stands
 * for all.
 */
Rebase *rebase_new(ToolCall *call, RebaseSide old, RebaseSide new,
		   gboolean whole);
void rebase_free(Rebase *rebase);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rebase, rebase_free)

/*
 * It borrows the Rebase, and finds nothing unless both sides apply somewhere.
 */
Rebaser rebaser_of(Rebase *rebase);
