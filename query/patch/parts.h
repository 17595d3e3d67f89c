/*
 * query/patch/parts.h - which part of one series is which part of another
 *
 * The arrays are of Patches.
 */
#pragma once

#include "common/tool/tool.h"
#include "query/patch/patch.h"

/* A subject without its tags, or a file's name without its numbers. */
const char *part_title(const Patch *patch);

/* For each new part its old one, or NULL. The caller frees the array. */
const Patch **pair_parts(const ToolCall *call, const GPtrArray *old,
			 const GPtrArray *new, GError **error);

/*
 * The last of those that have the largest share of a commit's distinct added
 * lines, blank ones aside.
 */
const Patch *largest_part(const GPtrArray *parts, const Patch *commit,
			  double *share);

/* The parts that went into a commit, if there are several, or NULL. */
GPtrArray *squashed_parts(const GPtrArray *parts, const Patch *commit);

/* Makes those parts one patch, which goes by the first one's name. */
void join_parts(GPtrArray *parts, const GPtrArray *squashed);
