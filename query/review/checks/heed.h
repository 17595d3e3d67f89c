/*
 * query/review/checks/heed.h - signs that a new version heeds a comment
 *
 * Authors mostly heed one without a reply, and often not on its own line: they
 * add what was missing, or explain the code in the commit message.
 */
#pragma once

#include "query/links/comments.h"

typedef struct {
	const PatchHunk *hunk;
	const HunkLine *line;
} LineInHunk;

/* The nearest line that reads as the comment's does. Both are NULL for none. */
LineInHunk comment_find_line(const Comment *comment, const Patch *patch);

/* One part, with the prose that goes with it. */
typedef struct {
	const Patch *patch;
	const char *log, *cover;
} PartVersion;

/* Whether it asks for a change, and the new version has no such sign at all. */
gboolean comment_seems_ignored(const Comment *comment, PartVersion before,
			       PartVersion after);
