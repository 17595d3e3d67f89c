/*
 * query/symbols/hunk.h - the function that a line of a patch is in
 *
 * It goes by the hunk's lines and its heading alone, so it also works for a
 * patch that applies nowhere.
 */
#pragma once

#include "common/patch/parsed.h"

/*
 * For the line with that index in the hunk: a name for the caller to free, or
 * NULL if the hunk shows none.
 */
char *hunk_function(const char *path, const PatchHunk *hunk, guint index);
