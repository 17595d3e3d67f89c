/*
 * common/history/refs.h - branches and tags
 */
#pragma once

#include "common/history/graph.h"

typedef struct {
	gboolean is_tag;
	const char *name;
	CommitId commit;
	const char *version; /* "9.6.24" for a release, "9.6" for its branch */
	const char *alias;   /* another number for it; both may be NULL */
} Ref;

/* The main branch, the other branches, then the tags, each in version order. */
typedef struct {
	Cached cached;
	PGresult *rows;
	char *branches_then; /* see fence.h; else NULL */
	guint count;
	Ref refs[];
} Refs;

/* Borrowed from the store. */
const Refs *store_refs(Store *store, GError **error);

/* By its exact name, a branch before a tag; NULL if there is none. */
const Ref *refs_named(const Refs *refs, const char *name);

#define OWNER_NONE G_MAXUINT32

/*
 * For each commit id, the index of the first ref that reaches it, which is
 * what answers call its branch; or OWNER_NONE. The caller frees the array.
 */
guint32 *refs_owners(const Ref *refs, guint count, const Graph *graph);

/*
 * The commits that the branches reach, and perhaps the tags. The caller frees
 * the set.
 */
Bitset *refs_reachable(const Refs *refs, const Graph *graph,
		       gboolean with_tags);
