/*
 * common/history/tree.h - the files of a commit
 */
#pragma once

#include "common/history/paths.h"
#include "common/history/segments.h"

typedef struct {
	const char *name; /* the whole path */
	PathId path;
	VersionId version;
	LineageId lineage; /* as stored: see segments_family() */
} TreeEntry;

typedef struct {
	Cached cached;
	Paths *paths; /* owns the names */
	guint32 count;
	TreeEntry entries[]; /* in git's order, which is that of the names */
} Tree;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, cached_unref)

/* Commit 0 has the empty tree. */
Tree *store_tree(Store *store, CommitId commit, GError **error);

/* NULL if there is no such file. */
const TreeEntry *tree_find(const Tree *tree, const char *name);

/*
 * The files below a folder ("" is the root), which are consecutive. Git has no
 * empty folders, so there is no such folder if *count is 0.
 */
const TreeEntry *tree_below(const Tree *tree, const char *folder,
			    guint32 *count);

/* Adds to "ids" the version of each file of one family. */
void tree_family_versions(const Tree *tree, const Segments *segments,
			  LineageId family, Ids *ids);
