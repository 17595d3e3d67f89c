/*
 * common/history/segments.h - the trigram index of the blocks
 *
 * It selects blocks. A block belongs to a lineage, and so does each file of a
 * tree: that is how a search gets from blocks to files without reading either.
 */
#pragma once

#include "common/history/store.h"
#include "common/postings/postings.h"

typedef struct {
	BlockId first;
	guint32 blocks, pages;
} Segment;

typedef struct {
	Cached cached;
	GArray *segments; /* of Segment; they cover every block, in order */
	LineageId *family_of_block; /* by block id */
	LineageId *family;	    /* by lineage id */
} Segments;

/* Borrowed from the store. */
const Segments *store_segments(Store *store, GError **error);

/*
 * A merge that a sync brings can draw two stored lineages into one file. They
 * are then one family, which goes by the lowest of their ids.
 */
static inline LineageId
segments_family(const Segments *segments, LineageId lineage)
{
	return segments->family[lineage];
}

/* Appends to a segment's "lineages" that its next "blocks" have this one. */
void lineages_pack(GByteArray *out, LineageId lineage, guint32 blocks);

/* The ids of the blocks that may satisfy a query, for the caller to free. */
Bitset *store_select_blocks(Store *store, const TrigramQuery *query,
			    GError **error);

/* Brings "count" pages of a segment into the cache, from "first" on. */
gboolean store_warm_postings(Store *store, const Segment *segment,
			     guint32 first, guint32 count, GError **error);
