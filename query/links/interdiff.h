/*
 * query/links/interdiff.h - how one patch differs from another
 */
#pragma once

#include "query/links/comments.h"

#define INTERDIFF_FILE_FIELDS "{path:str status:(same|changed|added|dropped)}"

/*
 * Appends a diff of the two diffs to "out", and an object for each file to
 * "files". Differences of context and position alone are left out. Each of
 * "comments" that is on the old patch is given "touched". Either patch may be
 * NULL.
 */
gboolean interdiff(const ToolCall *call, const Patch *old, const Patch *new,
		   GString *out, json_t *files, json_t *comments,
		   GError **error);
