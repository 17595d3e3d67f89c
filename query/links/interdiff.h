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
} InterdiffFile;

typedef struct {
	InterdiffStatus status;
	GArray *files; /* of InterdiffFile */
	GString *text; /* a diff of the two diffs */
} Interdiff;

/*
 * Differences of context and position alone are left out. Either patch may be
 * NULL. Sets the state of each of "comments" that is on the old patch.
 */
gboolean interdiff_init(Interdiff *diff, const ToolCall *call, const Patch *old,
			const Patch *new, Comments *comments, GError **error);
void interdiff_clear(Interdiff *diff);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Interdiff, interdiff_clear)
