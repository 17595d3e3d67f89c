/*
 * query/code/copies.h - the file that a new file was made from
 *
 * git follows a file only if one commit deletes it and adds a like one. This
 * also finds the file that was split, that was copied and deleted later, or
 * that was deleted and later imported again.
 */
#pragma once

#include "common/history/version.h"
#include "common/tool/tool.h"

typedef struct {
	VersionId version; /* 0 if there is none */
	PathId path;
	CommitId commit; /* the last that had it before the copy */

	/* If not, it stayed where it was, and only served as a pattern. */
	gboolean is_continued;
} Original;

/* For a version that has no origins: one that had at least half its lines. */
gboolean original_find(ToolCall *call, Store *store, const Version *version,
		       Original *original, GError **error);
