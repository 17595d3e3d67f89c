/*
 * query/code/presence.h - which branches and releases have a commit or a line
 */
#pragma once

#include "common/history/refs.h"
#include "common/history/segments.h"
#include "common/history/version.h"

/* Remembers what it has worked out, for the length of one call. */
typedef struct Presence Presence;

Presence *presence_new(Store *store, GError **error);
void presence_free(Presence *presence);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Presence, presence_free)

/* Lends the set of refs, by index, that reach a commit. */
const Bitset *presence_of_commit(Presence *presence, CommitId commit);

/*
 * Adds to "refs" the branches and releases whose files have a line instance,
 * which "added" added. "removals" are those of its block.
 */
gboolean presence_add_line(Presence *presence, Instance instance,
			   CommitId added, const GArray *removals, Bitset *refs,
			   GError **error);

/* Of a set of refs, the releases with the lowest and highest versions. */
typedef struct {
	const Ref *first, *last;
	guint count;
} Releases;

Releases releases_among(const Refs *refs, const Bitset *set);
