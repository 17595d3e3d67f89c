/*
 * common/history/delta.h - a commit's files, as changes to an ancestor's
 *
 * Number the commits of a first-parent chain from 1. Commit n is stored as its
 * differences from commit n & (n - 1), the number with its lowest set bit
 * cleared, where 0 is the empty tree. So a tree is the sum of at most log2(n)
 * deltas, and a new commit needs nothing but its parent's.
 */
#pragma once

#include "common/history/store.h"

typedef struct {
	PathId path;
	VersionId version; /* 0: deleted */
	LineageId lineage;
} DeltaEntry;

typedef struct {
	Cached cached;
	CommitId base;
	guint32 count;
	DeltaEntry entries[]; /* by path id */
} Delta;

/* With room for "capacity" entries, and none yet. */
Delta *delta_new(CommitId base, gsize capacity);

void delta_pack(GByteArray *out, const Delta *delta);

/* NULL if the bytes are damaged. */
Delta *delta_unpack(const Store *store, CommitId base, const guint8 *bytes,
		    gsize size);

/* NULL if the delta leaves that path as it was. */
const DeltaEntry *delta_find(const Delta *delta, PathId path);

/* A commit's Delta, then that of its base, and so on. */
GPtrArray *store_deltas(Store *store, CommitId commit, GError **error);

/* What a commit has at one path; its version is 0 if nothing. */
gboolean store_entry(Store *store, CommitId commit, PathId path,
		     DeltaEntry *entry, GError **error);
