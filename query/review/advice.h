/*
 * query/review/advice.h - whom to ask about a patch, and what it may lack
 */
#pragma once

#include "common/history/tree.h"

/*
 * A row for each person who answered patches like this one before "until", the
 * likeliest first: author_id, name, score and evidence. "patches" are the
 * series' Patches. Nobody who sent or wrote one of them is listed.
 */
PGresult *find_reviewers(Db *db, gint64 until, const GPtrArray *paths,
			 const GPtrArray *patches, GError **error);

/* A file that mostly changed with another. The store owns the paths. */
typedef struct {
	const char *path, *with;
	guint together, of;   /* so many of the other's latest commits */
	CommitId examples[3]; /* the newest of them */
} Companion;

/* The Companions of "paths" up to "base" that are not among them. */
GArray *find_companions(Store *store, CommitId base, const Tree *tree,
			const GPtrArray *paths, GError **error);
