/*
 * query/match/clues.h - what a line must hold for a pattern to match in it
 *
 * Both the trigrams asked of the index and the needles of the vectorised scan
 * are drawn from these. Clues point into the tree they came from.
 */
#pragma once

#include "query/match/tree.h"

typedef enum {
	CLUE_FRAGMENT, /* parts: CHAR and ASSERT nodes, one after the other */
	CLUE_ALL_OF,   /* parts: clues; with none, any line will do */
	CLUE_ONE_OF,
} ClueType;

typedef struct {
	ClueType type;
	GPtrArray *parts;
} Clue;

/*
 * Sets *sufficient if the clue is one of several fragments, and every line
 * that holds one matches.
 */
Clue *clue_for_tree(const SyntaxTree *tree, gboolean *sufficient);
void clue_free(Clue *clue);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Clue, clue_free)
