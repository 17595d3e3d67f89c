/*
 * query/review/advice.h - whom to ask about a patch, and what it may lack
 */
#pragma once

#include "common/history/tree.h"

/*
 * A row for each person who answered patches like this one before "until", the
 * likeliest first: author_id, name, score and evidence. "patch" is one of its
 * stored parts, or 0.
 */
PGresult *find_reviewers(Db *db, gint64 until, const GPtrArray *paths,
			 guint32 patch, GError **error);

/* A file that mostly changed with another. The store owns the paths. */
typedef struct {
	const char *path, *with;
	guint together, of;   /* so many of the other's latest commits */
	CommitId examples[3]; /* the newest of them */
} Companion;

/* The Companions of "paths" up to "base" that are not among them. */
GArray *find_companions(Store *store, CommitId base, const Tree *tree,
			const GPtrArray *paths, GError **error);
