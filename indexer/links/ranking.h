/*
 * indexer/links/ranking.h - which of the patches like a commit it came from
 */
#pragma once

#include "indexer/links/posts.h"

/* What a commit and a patch have in common. */
typedef struct {
	const Post *post;
	Overlap overlap; /* the commit is the one, the patch the other */
	double titles;	 /* how similar they are, from 0 to 1 */
	gint64 age;	 /* of the post when the commit was made */
	gboolean is_exact;
	gboolean same_author, same_date;
	gboolean is_cited;     /* a trailer names the post's thread */
	gboolean is_taken;     /* another commit fits the patch far better */
	double metadata_bonus; /* rank_pairs() sets it */
} Pair;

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
	return harmonic_mean(pair->overlap.of_one, pair->overlap.of_other);
}

/* The Links of one commit, by rank, given all of its pairs. Often none. */
GArray *rank_pairs(Pair *pairs, guint count, gint64 committed);
