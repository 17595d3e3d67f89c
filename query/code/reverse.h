/*
 * query/code/reverse.h - what became of some lines
 */
#pragma once

#include "query/code/target.h"

/*
 * For the slice of a target's first lines. Sets each tag's commit to the one
 * that removed the line on the way to "head", or to 0 if that still has it.
 * Returns the last commit that had each line, which git blame --reverse names.
 */
Ids *reverse_blame(ToolCall *call, Store *store, const Target *target,
		   Slice *slice, CommitId head, GError **error);
