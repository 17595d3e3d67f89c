/*
 * indexer/links/ranking.h - which of the similar patches a commit came from
 *
 * It needs no database: choices.c reads the pairs, and stores the links.
 */
#pragma once

#include "indexer/links/posts.h"

/* What a commit and a posted patch have in common. */
typedef struct {
	const Post *post;
	Overlap overlap; /* the commit is the one, the patch the other */
	double titles;	 /* how similar they are, from 0 to 1 */
	gint64 age; /* of the post at the commit; below 0 if it came later */
	gboolean is_exact; /* the same changed lines, equally indented */
	gboolean same_author;
	gboolean same_date; /* the author date is the post's date */
	gboolean is_cited;  /* a trailer names the post's thread */
	gboolean is_named;  /* a trailer names the post itself */
	gboolean is_taken;  /* another commit fits the patch far better */

	/* rank_pairs() sets these. */
	double metadata_bonus;
	gboolean has_date; /* the commit's author date leads to this post */
} Pair;

/* A row of the view commit_patches. docs/links.md explains the columns. */
typedef struct {
	const Post *post;
	Overlap overlap;
	const char *method;
	double score;
	guint rank;
} Link;

static inline double
pair_similarity(const Pair *pair)
{
	return overlap_similarity(pair->overlap);
}

/*
 * The Links of one commit, by rank, given all of its pairs, which it reorders.
 * Often none.
 */
GArray *rank_pairs(Pair *pairs, guint count, gint64 committed);
