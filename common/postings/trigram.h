/*
 * common/postings/trigram.h - three bytes of a line, as the index keeps them
 *
 * Only ASCII letters are folded, and no trigram holds a newline.
 */
#pragma once

#include <glib.h>

typedef guint32 Trigram;

#define TRIGRAM_COUNT (1u << 24)

/* The trigram that ends with "byte", given the one before it. */
static inline Trigram
trigram_shift(Trigram previous, guint8 byte)
{
	guint8 folded = (guint8)(byte - 'A') < 26 ? byte | 0x20 : byte;

	return (previous << 8 | folded) % TRIGRAM_COUNT;
}

/* A number below "count". Stored indexes depend on it. */
static inline guint32
trigram_hash(Trigram trigram, guint32 count)
{
	return (guint32)((guint64)(trigram * 2654435761u) * count >> 32);
}

/* What a text must hold for a pattern to match in it. */
typedef struct TrigramQuery {
	enum {
		TRIGRAM_ANYTHING, /* the index cannot help */
		TRIGRAM_ALL_OF,
		TRIGRAM_ONE_OF,
	} op;
	GArray *trigrams;    /* of Trigram; may be empty, never NULL */
	GPtrArray *children; /* of TrigramQuery; likewise */
} TrigramQuery;
