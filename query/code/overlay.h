/*
 * query/code/overlay.h - a posted series as a revision
 *
 * An overlay is a stored commit with a few files replaced. Those are Versions
 * like any other, but exist only in memory: an unchanged line is a run of its
 * stored block, and new lines are in blocks of the overlay's own, whose tags
 * name no commit. So whatever reads a tree can read an overlay's.
 *
 * This folder knows no mail. A tool that takes such revisions gives its Store
 * the function that makes one.
 */
#pragma once

#include "common/history/tree.h"
#include "common/history/version.h"
#include "common/tool/tool.h"

typedef struct Draft Draft;

typedef struct {
	Cached cached;
	CommitId base;
	Tree *tree; /* a path that no commit has is 0 in it */
	GPtrArray *versions, *blocks;
	Ids *patches;	   /* that were applied, in order */
	GPtrArray *merged; /* the paths that took a three-way merge */

	/* Whoever makes it sets these. */
	char *message_id;
	const char *base_by;
	guint prerequisites; /* so many of the first patches are */
	GPtrArray *notes;
} Overlay;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Overlay, cached_unref)

/* What a draft has come to. It borrows nothing from the draft. */
Overlay *overlay_new(const Draft *draft, GError **error);

/* Returns a reference. "onto" is 0 for the series' own base. */
typedef Overlay *OverlayFunc(ToolCall *call, Store *store, const char *id,
			     CommitId onto, GError **error);

void overlays_allow(Store *store, OverlayFunc *make, ToolCall *call);

/*
 * Lends an overlay until the store closes, and lets the store load its files.
 * Its notes go to the call, once.
 */
const Overlay *overlay_open(Store *store, const char *id, CommitId onto,
			    GError **error);

/* Adds a note to the call for which an overlay was opened. */
void overlays_note(const Store *store, const char *note);

/* Whether some open overlay has a file or a folder there. */
gboolean overlays_have(const Store *store, const char *path);

/* The patch that wrote a line of an open overlay, or 0 if a commit did. */
guint32 overlay_patch_of(const Store *store, Instance instance);
