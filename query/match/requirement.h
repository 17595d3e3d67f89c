/*
 * query/match/requirement.h - what a line must hold for a pattern to match in
 * it
 *
 * Both the trigrams asked of the index and the needles of the vectorised scan
 * are drawn from these. Requirements point into the tree they came from.
 */
#pragma once

#include "query/match/tree.h"

typedef enum {
	REQUIRE_FRAGMENT, /* parts: CHAR and ASSERT nodes, one after the other
			   */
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
