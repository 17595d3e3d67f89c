/*
 * common/postings/chunk_index.h - which parts of one text in memory may match
 *
 * A block of the index is large enough to hold most common trigrams, so it
 * rules out few files for a name like "result". A chunk index is a much finer
 * index, never stored: the text is cut into chunks of at most a kilobyte or so,
 * and each hash of a trigram has a bit for each chunk.
 */
#pragma once

#include "common/postings/trigram.h"
#include "common/span.h"

typedef struct ChunkIndex ChunkIndex;

/* How much memory one takes; 0 for a text too small to need one. */
gsize chunk_index_size(gsize text_size);

/* Of whole lines. The caller frees it with g_free(). */
ChunkIndex *chunk_index_new(Span text);

/* Consecutive lines of a text; they count from 0. */
typedef struct {
	guint32 offset, size;
	guint32 line, lines;
} TextRange;

/*
 * Adds to "ranges" the lines that may satisfy the query, in order. Returns
 * FALSE instead, perhaps midway, if they are most of the text.
 */
gboolean chunk_index_select(const ChunkIndex *chunk_index,
			    const TrigramQuery *query, GArray *ranges);
