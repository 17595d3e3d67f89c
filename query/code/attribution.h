/*
 * query/code/attribution.h - the commits behind lines
 *
 * The store's tags already are git blame's answer. These go on from there.
 */
#pragma once

#include "common/history/file.h"
#include "common/history/tree.h"
#include "common/tool/tool.h"

typedef struct {
	GHashTable *ignored; /* a set of SHAs, or NULL */
	gboolean reformats;
} Transparent;

/* The SHAs of a tree's .git-blame-ignore-revs; none if it has no such file. */
GHashTable *attribution_ignored(Store *store, const Tree *tree, GError **error);

/*
 * Moves each line's tag back through those commits, to the one that wrote the
 * line that it was before. Returns how many commits were passed, or -1.
 */
gint64 attribution_look_through(ToolCall *call, Store *store, Slice *slice,
				Transparent transparent, GError **error);
