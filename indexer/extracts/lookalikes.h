/*
 * indexer/extracts/lookalikes.h - the stored features or decisions like another
 */
#pragma once

#include "common/db/db.h"

#define NEAR_SEMANTIC 0.85
#define NEAR_NAME 0.6

typedef struct {
	gint64 id;
	double name; /* the share of trigrams that the names have in common */
	double semantic; /* the embeddings' cosine, or NAN */
} Lookalike;

static inline gboolean
lookalike_is_near(const Lookalike *lookalike)
{
	return lookalike->name >= NEAR_NAME ||
	       lookalike->semantic >= NEAR_SEMANTIC;
}

/* The ids and names of the extracts of a kind that are not merged away. */
PGresult *lookalikes_load(Db *db, const char *kind, GError **error);

/*
 * Those that are at all alike, as Lookalikes: near ones first, and then the
 * most alike. "vector" may be NULL, and otherwise needs embeddings_open().
 */
GArray *lookalikes_find(Db *db, const PGresult *names, const char *kind,
			const char *name, const char *vector, GError **error);
