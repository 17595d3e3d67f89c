/*
 * indexer/mail/index/index.h - the indexes of words and of patches' trigrams
 *
 * Each batch of mail adds a segment to both, and segments of like size are
 * merged once there are enough of them. All of these run inside
 * mail_transaction().
 */
#pragma once

#include "common/db/ids.h"
#include "indexer/mail/index/counts.h"

typedef struct {
	guint32 id;
	const MailMessage *message;
	const WordCounts *counts;
} IndexEntry;

/* The entries are in the order of their ids, and not indexed yet. */
gboolean word_index_add(Db *db, const IndexEntry *entries, guint count,
			GError **error);
gboolean patch_index_add(Db *db, const IndexEntry *entries, guint count,
			 GError **error);

/*
 * Rewrites the segments that hold these messages, so that no trace stays. The
 * ids are sorted, and their rows are deleted already.
 */
gboolean word_index_remove(Db *db, const Ids *messages, GError **error);
gboolean patch_index_remove(Db *db, const Ids *messages, GError **error);

/*
 * Selects, from a table of segments, the ids of some that are due to be merged:
 * eight below the size $1 that are within a factor of eight.
 */
#define SEGMENTS_DUE(table)                                                    \
	"SELECT unnest(ids[:8]) FROM"                                          \
	" (SELECT array_agg(id ORDER BY id) AS ids FROM " table                \
	"   WHERE size < $1 GROUP BY floor(ln(greatest(size, 4096)) / ln(8))"  \
	"  HAVING count(*) >= 8 LIMIT 1) due"
