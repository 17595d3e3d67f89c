/*
 * query/code/changes.h - the files that differ between two trees, and how
 */
#pragma once

#include "common/diff/diff.h"
#include "common/history/file.h"
#include "common/tool/tool.h"
#include "query/code/filter.h"

/* A version of 0 is an absent side. Paths are borrowed from the store. */
typedef struct {
	const char *old_path, *path; /* one pointer, unless it was renamed */
	VersionId old_version, version;
	guint32 added, removed;
	gboolean is_binary;
} FileChange;

/* A commit's FileChanges against its first parent, in git's order. */
GArray *changes_of_commit(ToolCall *call, Store *store, CommitId commit,
			  GError **error);

/*
 * As git diff FROM TO -- PATHS, which looks for renames only among those paths.
 */
GArray *changes_between(ToolCall *call, Store *store, const Revision *from,
			const Revision *to, const PathFilter *filter,
			GError **error);

/*
 * Which of some versions, given as FileChanges that delete them, git blame
 * would take for "file" under another name. Sets its index, or RENAME_NONE.
 */
gboolean changes_find_rename(Store *store, const GArray *candidates,
			     const FileChange *file, guint *found,
			     GError **error);

/* Two versions, loaded; an absent side has a NULL file and no lines. */
typedef struct {
	File *old_file, *new_file;
	Lines old, new;
	GArray *hunks;
	gboolean is_binary, is_unreadable; /* either side */
} FileDiff;

/* There are no hunks unless each side is text or absent. */
gboolean file_diff_load(FileDiff *diff, Store *store, VersionId old,
			VersionId new, DiffStyle style, GError **error);
void file_diff_clear(FileDiff *diff);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileDiff, file_diff_clear)
