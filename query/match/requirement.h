/*
 * query/match/requirement.h - the literal text that every match must hold
 *
 * A line can match "(get|set)_.*lock" only if it holds "get_" or "set_", and
 * also "lock". Such a piece of text is a fragment, and a Requirement is a tree
 * of ANDs and ORs over fragments. The trigrams that are asked of the index and
 * the prefilter's needles are both drawn from it. A Requirement points into the
 * syntax tree that it came from.
 */
#pragma once

#include "query/match/tree.h"

typedef enum {
	REQUIRE_FRAGMENT, /* parts: CHAR and ASSERT nodes in a row */
	REQUIRE_ALL_OF,	  /* parts: requirements; with none, any line will do */
	REQUIRE_ONE_OF,
} RequirementType;

typedef struct {
	RequirementType type;
	GPtrArray *parts;
} Requirement;

/*
 * Sets *sufficient if the requirement is one of several fragments, and every
 * line that holds one matches.
 */
Requirement *requirement_for_tree(const SyntaxTree *tree, gboolean *sufficient);
void requirement_free(Requirement *required);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Requirement, requirement_free)
