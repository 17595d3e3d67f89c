/*
 * query/links/proposals.h - the first posted patch that added a line
 */
#pragma once

#include "common/history/file.h"
#include "common/tool/tool.h"

/*
 * For each line of a slice, the first patch that added its text to the file
 * "path", under any name that renames have given it; or 0.
 */
Ids *find_proposals(ToolCall *call, const char *path, const Slice *slice,
		    GError **error);
