/*
 * common/postings/postings.h - from trigrams to the texts that hold them
 *
 * A segment indexes up to SEGMENT_MAX_TEXTS texts, numbered from 0, and never
 * changes. Its lists are spread over pages by a hash of the trigram, so that
 * a lookup reads one page and a small segment takes few rows. A page is a
 * series of
 *
 *	trigram, size * 2 + is_bitmap, size bytes
 *
 * where the bytes are a bitmap of the texts, or else the gaps between their
 * numbers, the first counted from -1. All numbers are as in common/pack.h.
 */
#pragma once

#include "common/bitset.h"
#include "common/postings/trigram.h"

/* A text's number and a page's fit in 32 bits together. */
#define SEGMENT_MAX_TEXTS (1 << 15)
#define SEGMENT_MAX_PAGES (1 << 17)

/* Adds to "pages" those that postings_select() will read. */
void postings_pages_for(const TrigramQuery *query, guint32 page_count,
			Bitset *pages);

/* Lends a page's bytes until postings_select() returns. */
typedef const guint8 *(*PostingsPageFunc)(guint32 page, gsize *size,
					  gpointer data);

/*
 * Returns the texts of a segment that may satisfy the query, or NULL with
 * ANNALS_ERROR_DAMAGED. Bits from "text_count" on mean nothing.
 */
Bitset *postings_select(const TrigramQuery *query, guint32 text_count,
			guint32 page_count, PostingsPageFunc page,
			gpointer data, GError **error);
