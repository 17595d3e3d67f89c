/*
 * indexer/history/update.h - brings a generation up to the repository
 *
 * A build is an update of an empty generation. The steps below run in order,
 * in the caller's transaction, each filling in more of one Update. README.md
 * beside this file explains them.
 */
#pragma once

#include "common/history/delta.h"
#include "common/history/version.h"
#include "indexer/history/gitrefs.h"
#include "indexer/history/treediff.h"

/* Made once for each path, so that pointers can be compared. */
typedef struct {
	PathId id;
	char text[];
} PathName;

typedef struct {
	const PathName *path;
	GitFile file;
	VersionId version;
} Side;

/* A parent's file that git blame would pass lines to. */
typedef struct {
	Side side;
	guint32 parent; /* which, from 0 */
} Origin;

/* What git show says of a change. */
typedef struct {
	guint32 added, removed;
	guint32 reformatted; /* how many of both differ only in layout */
	guint64 patch_hash;
	gboolean is_binary;
	Irregularity irregular;
} Measure;

/* A path at which a commit differs from its first parent. */
typedef struct {
	CommitId commit;
	Side old, new;	   /* as git show pairs them: a rename has two paths */
	gboolean is_shown; /* not in a merge, nor the old half of a rename */
	gboolean is_fresh; /* new.version is first seen here */
	guint32 origin_count;
	Origin *origins;
	LineageId lineage;
	Measure measure;
} Change;

typedef struct {
	git_oid tree;
	guint32 change_count;
	Change *changes; /* in path order */
} NewCommit;

typedef struct {
	Store *store; /* the generation as it was */
	Source *source;
	GitRefs *refs;

	Graph *graph;
	GArray *commits; /* a NewCommit for each id after store->last_commit */
	GHashTable *paths; /* of PathName, by text */
	Ids *families;	   /* of the lineages, as in common/disjoint.h */
	VersionId last_version;
	BlockId last_block;
	guint unreadable_blobs, removal_rows, lineage_joins; /* those it adds */
} Update;

/* Returns how many commits it added, or -1. */
gint64 history_update(Store *store, Source *source, GitRefs *refs,
		      GError **error);

static inline NewCommit *
update_commit(const Update *update, CommitId id)
{
	return &g_array_index(update->commits, NewCommit,
			      id - update->store->last_commit - 1);
}

/* walk.c: adds the new commits to the graph, and sets each ref's commit. */
gboolean update_walk(Update *update, GError **error);

/* changes.c: finds what they change, and stores the new paths. */
gboolean update_find_changes(Update *update, GError **error);

/* trees.c: gives each changed file its version, and stores the trees. */
gboolean update_trees(Update *update, GError **error);

/* lineages.c: diffs the files; stores versions, blocks and their index. */
gboolean update_lineages(Update *update, GError **error);

/* commits.c: stores the commits, their files and the graph. */
gboolean update_commits(Update *update, GError **error);

/* commits.c: a name or the message of a commit, as a new string of UTF-8. */
char *commit_text(const git_commit *commit, const char *text);

/* proper_names.c: whether the main branch has another .mailmap than it had. */
gboolean update_check_mailmap(const Update *update, gboolean *is_changed,
			      GError **error);

/* proper_names.c: applies it to the new commits, or to all if it is changed. */
gboolean update_proper_names(const Update *update, gboolean is_changed,
			     GError **error);
