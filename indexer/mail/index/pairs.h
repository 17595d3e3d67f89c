/*
 * indexer/mail/index/pairs.h - making the filters of common/mail/word_pairs.h
 */
#pragma once

#include "common/db/db.h"
#include "common/mail/word_pairs.h"
#include "indexer/db/copy.h"

/* The pairs of one message so far. Start with zeros. */
typedef struct {
	guint64 *hashes;
	gsize count, capacity;
	WordKey previous;
} WordPairs;

static inline void
word_pairs_add(WordPairs *pairs, WordKey word)
{
	if (pairs->count == pairs->capacity) {
		pairs->capacity = MAX(pairs->capacity * 2, 1024);
		pairs->hashes =
			g_renew(guint64, pairs->hashes, pairs->capacity);
	}
	pairs->hashes[pairs->count++] = pair_hash(pairs->previous, word);
	pairs->previous = word;
}

/* Its first word follows the last that was added. */
void word_pairs_add_text(WordPairs *pairs, const char *text);

/* Frees the pairs, and returns their filter. */
GBytes *word_pairs_finish(WordPairs *pairs);

/* The rows of table word_pairs, to be flushed within mail_transaction(). */
Copy *word_pairs_copy_new(void);
void word_pairs_copy_add(Copy *rows, guint32 message, GBytes *filter);

/* Makes the filters that stored messages lack, in transactions of its own. */
gboolean word_pairs_fill(Db *db, GError **error);
