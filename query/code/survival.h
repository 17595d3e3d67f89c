/*
 * query/code/survival.h - how much of a commit is left
 */
#pragma once

#include "query/code/changes.h"

/* How many lines of "head" git blame gives to the commit, or -1. */
gint64 count_surviving_lines(const ToolCall *call, Store *store,
			     CommitId commit, const GArray *changes,
			     CommitId head, GError **error);
