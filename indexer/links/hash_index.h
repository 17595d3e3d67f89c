/*
 * indexer/links/hash_index.h - which of many numbered diffs have a hash
 */
#pragma once

#include <glib.h>

typedef struct HashIndex HashIndex;

HashIndex *hash_index_new(void);
void hash_index_free(HashIndex *index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HashIndex, hash_index_free)

/* Add numbers in ascending order, then seal it. Any thread may then search. */
void hash_index_add(HashIndex *index, guint32 hash, guint32 number);
void hash_index_seal(HashIndex *index);

typedef struct {
	guint32 hash, number;
} HashEntry;

typedef struct {
	const HashEntry *first, *end;
} HashRange;

/* The entries of a hash with numbers from "from" and below "to", ascending. */
HashRange hash_index_find(const HashIndex *index, guint32 hash, guint32 from,
			  guint32 to);
