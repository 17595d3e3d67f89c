/*
 * indexer/history/index.h - writes and compacts the blocks' trigram index
 */
#pragma once

#include "common/history/store.h"

typedef struct IndexWriter IndexWriter;

/*
 * Indexes consecutive blocks from "first" on, in as many segments as it takes.
 */
IndexWriter *index_writer_new(const Store *store, BlockId first);
gboolean index_writer_add(IndexWriter *writer, LineageId lineage,
			  const char *text, gsize size, GError **error);
gboolean index_writer_finish(IndexWriter *writer, GError **error);
void index_writer_free(IndexWriter *writer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(IndexWriter, index_writer_free)

/*
 * Joins the newest segments if they have grown near the size of the one before
 * them. So their number stays logarithmic in the number of syncs, and so does
 * the number of times that a block is indexed.
 */
gboolean index_compact(Store *store, GError **error);

/*
 * Reads every block with its removals, and fails with ANNALS_ERROR_DAMAGED
 * unless the index is what they make.
 */
gboolean index_verify(Store *store, GError **error);
