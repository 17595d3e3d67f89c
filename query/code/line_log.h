/*
 * query/code/line_log.h - the commits that changed some lines
 *
 * As git log -L does, it carries a range of lines back through each diff, and
 * lists the commits whose hunks touch it. It steps from version to version, so
 * the commits that left the file alone cost nothing. Where git stops, at a
 * commit that only moved the lines here, it can go on to where they were.
 */
#pragma once

#include "query/code/target.h"
#include "query/code/unified.h"

typedef struct {
	guint32 start, end;
} LineRange;

/* A commit that touched the range, as it was in the version that it made. */
typedef struct {
	CommitId commit;
	VersionId version, origin;
	PathId path, old_path;
	LineRange range;
} Touch;

/* The Touches of a target's lines, the newest first. */
GArray *line_log(ToolCall *call, Store *store, const Target *target,
		 gboolean follows_moves, GError **error);

/* Adds the diff that a commit made to just that range. */
gboolean touch_add_diff(const Touch *touch, Store *store, DiffPage *page,
			GError **error);
