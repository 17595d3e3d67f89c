/*
 * query/patch/raw.h - a posted patch as git apply takes it
 */
#pragma once

#include "common/history/file.h"
#include "common/history/tree.h"
#include "query/patch/patch.h"

/* Whether it was posted in a form that git would refuse. */
gboolean patch_needs_rewriting(const ParsedPatch *patch, Store *store,
			       const Tree *tree);

/*
 * Appends one file's changes as a unified diff. Where a line that must match
 * has "[email]", it is given as the file had it in "tree", which may be NULL;
 * and so are line ends.
 */
gboolean raw_append_file(GString *out, const PatchFile *file, Store *store,
			 const Tree *tree, GError **error);
