/*
 * query/links/authorship.h - who really wrote some lines
 */
#pragma once

#include "common/history/file.h"
#include "common/history/tree.h"
#include "common/tool/tool.h"

/*
 * Moves each line's tag back through reformatting, the tree's ignored commits
 * and moves of code. If "passed" is given, it has a list for each line, to
 * which the commits that were looked through are added, the newest first.
 */
gboolean authorship_trace(ToolCall *call, Store *store, const Tree *tree,
			  Slice *slice, GPtrArray *passed, GError **error);

/* The commits of a slice's tags: first the one with the most lines. */
Ids *authorship_commits(const Slice *slice);
