/*
 * indexer/history/treediff.h - the files that differ between two git trees
 *
 * It reads the trees' bytes as they are. libgit2's own tree diff parses and
 * allocates for every entry, though nearly all are the same on both sides.
 */
#pragma once

#include "indexer/history/source.h"

typedef struct {
	git_oid id;
	guint32 mode; /* 0: there is no such file */
} GitFile;

typedef void (*TreeDiffFunc)(const char *path, const GitFile *old,
			     const GitFile *new, gpointer data);

/*
 * Calls "func" in path order, for the reader's folders only. A NULL tree is
 * the empty one.
 */
gboolean tree_diff(const Reader *reader, const git_oid *old, const git_oid *new,
		   TreeDiffFunc func, gpointer data, GError **error);

/* Finds what is at a path, which may be a folder. */
gboolean tree_lookup(const Reader *reader, const git_oid *tree,
		     const char *path, GitFile *found, GError **error);
