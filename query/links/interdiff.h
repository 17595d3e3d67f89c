/*
 * query/links/interdiff.h - how one patch differs from another
 */
#pragma once

#include "common/tool/tool.h"
#include "query/links/comments.h"

/* What became of a file, or of a whole part of a series. */
typedef enum {
	INTERDIFF_SAME,
	INTERDIFF_CHANGED,
	INTERDIFF_ADDED,
	INTERDIFF_DROPPED,
} InterdiffStatus;

typedef struct {
	const char *path; /* belongs to one of the patches */
	InterdiffStatus status;
	gboolean is_rebased; /* what only a rebase changed was left out */
} InterdiffFile;

typedef struct {
	InterdiffStatus status;
	GArray *files; /* of InterdiffFile */
	GString *text; /* a diff of the two diffs */
} Interdiff;

#define REBASED_PATH "file"

/* Both changes to a file, as diffs of REBASED_PATH from one text. */
typedef struct {
	Patch *old, *new;
} RebasedFile;

/* One file in two versions of a patch. A side that lacks it has no path. */
typedef struct {
	const Patch *old, *new;
	const char *old_path, *new_path;
} FilePair;

/* Sets the new path, if the file has only been renamed under the patch. */
typedef gboolean FindRenamedFunc(gpointer data, FilePair *pair, GError **error);

/* May leave "rebased" empty. */
typedef gboolean RebaseFunc(gpointer data, const FilePair *pair,
			    RebasedFile *rebased, GError **error);

typedef struct {
	FindRenamedFunc *find_renamed;
	RebaseFunc *rebase;
	gpointer data;
} Rebaser;

/*
 * Differences of context and position alone are left out, and with a rebaser
 * those that follow from the code underneath. It and either patch may be
 * NULL. Sets the state of each of "comments" that is on the old patch.
 */
gboolean interdiff_init(Interdiff *diff, const ToolCall *call, const Patch *old,
			const Patch *new, Comments *comments,
			const Rebaser *rebaser, GError **error);
void interdiff_clear(Interdiff *diff);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Interdiff, interdiff_clear)
