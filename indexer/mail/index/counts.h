/*
 * indexer/mail/index/counts.h - how often a message uses each word
 */
#pragma once

#include "common/mail/word_pages.h"
#include "indexer/mail/parse/message.h"

typedef struct {
	WordKey key : 56;
	WordKey uses : 8; /* as in a Posting */
} WordCount;

typedef struct {
	WordCount *words; /* once each, in no order; for the caller to free */
	guint32 distinct;
	guint32 own_words, all_words;
	GBytes *pairs; /* see common/mail/word_pairs.h; likewise */
} WordCounts;

/*
 * Counts the subject, the body and the text attachments. Of an attached patch
 * only the names count: the trigram index has its lines.
 */
WordCounts word_counts(const MailMessage *message);
