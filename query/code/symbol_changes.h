/*
 * query/code/symbol_changes.h - the definitions that some files' changes touch
 */
#pragma once

#include "query/code/changes.h"
#include "query/symbols/compare.h"

/*
 * Adds to "diff" each FileChange that the filter, which may be NULL, chooses.
 * Fails if the call's time runs out.
 */
gboolean definition_diff_add_files(DefinitionDiff *diff, const ToolCall *call,
				   Store *store, const GArray *changes,
				   const PathFilter *filter, GError **error);
