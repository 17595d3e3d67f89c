/*
 * query/review/attempts.h - earlier patches that changed the same lines
 */
#pragma once

#include "common/tool/tool.h"
#include "query/patch/patch.h"

#define MAX_ATTEMPTS_SHOWN 3
#define MAX_REPLIES_SHOWN 3

typedef struct {
	guint32 patch;
	gboolean same_series;
	guint reply_count;		    /* from others than its author */
	guint32 replies[MAX_REPLIES_SHOWN]; /* the first of those messages */
} Attempt;

typedef struct Attempts Attempts;

/*
 * Reads the latest patches before "until" that change any of "paths", but none
 * that was posted with or after the patches "own".
 */
Attempts *attempts_load(ToolCall *call, gint64 until, const GPtrArray *paths,
			const Ids *own, GError **error);
void attempts_free(Attempts *attempts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attempts, attempts_free)

/* Appends an Attempt for a few of those on a hunk's lines, the newest first. */
gboolean attempts_on_hunk(Attempts *attempts, const char *path,
			  const PatchHunk *hunk, GArray *chosen,
			  GError **error);
