/*
 * query/patch/apply.h - whether a series applies to a tree
 *
 * As git apply does it: a hunk may have moved, but all of its lines must match.
 * Unlike there, a hunk that fails does not stop the others.
 */
#pragma once

#include "common/history/file.h"
#include "common/history/tree.h"
#include "common/tool/tool.h"
#include "query/patch/patch.h"

typedef enum {
	HUNK_APPLIES,
	HUNK_ALREADY_APPLIED,
	HUNK_CONFLICTS,
	HUNK_NO_FILE,
	HUNK_NAME_TAKEN, /* a file is renamed or copied onto another */
} HunkStatus;

/* A hunk of the series, or a change without any: a rename, a mode, a binary. */
typedef struct {
	guint part; /* from 0 */
	const PatchFile *file;
	const PatchHunk *hunk; /* may be NULL */
} Step;

typedef struct {
	HunkStatus status;
	guint line; /* from 1, in the file as the earlier steps left it */

	/* The tree's lines that it changes or adds between, if any; from 0. */
	guint32 start, end;
} Outcome;

/* The Steps that change one file, under whatever names, in order. */
typedef struct {
	const char *path; /* its name before the series */
	GArray *steps;
} Track;

/* The Tracks of a series of Patches, which they borrow from. */
GPtrArray *tracks_of_series(const GPtrArray *patches);

/* The tree's file of its old path, or the only one that it could stand for. */
const TreeEntry *patch_file_find(const PatchFile *file, const Tree *tree);

/* The same for a track's first step. */
const TreeEntry *track_find(const Track *track, const Tree *tree);

/* An Outcome for each step, for the caller to free. Version 0 is no file. */
Outcome *track_apply(const ToolCall *call, const Track *track, Store *store,
		     VersionId version, GError **error);

/* The same for one of a series' tracks, on its file in a tree. */
Outcome *track_try(const ToolCall *call, const GPtrArray *tracks, guint index,
		   Store *store, const Tree *tree, GError **error);

/*
 * Applies one file's hunks to a text. Sets *patched to a new string; or to
 * NULL, and *failed to the first hunk that does not apply.
 */
gboolean patch_file_apply(const ToolCall *call, const PatchFile *file,
			  Span text, GString **patched,
			  const PatchHunk **failed, GError **error);
