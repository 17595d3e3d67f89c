/*
 * common/mail/words.h - the words of a text, as the index knows them
 *
 * A word is a run of letters, digits and underscores, or one character of a
 * script that is written without spaces. Its key is a hash of its English stem,
 * without case or accents. An identifier such as "XLogInsert" or "heap_insert"
 * also has a key for each part. Changing any of this means reparsing.
 */
#pragma once

#include <glib.h>

/* Never 0, and small enough to be a positive bigint. */
typedef guint64 WordKey;

#define WORD_MAX_PARTS 8

typedef struct {
	WordKey key;

	/* Ends with 0. A plain word has none. */
	WordKey parts[WORD_MAX_PARTS + 1];

	/* How every word with this key begins, but for case and accents. */
	char prefix[8];
} WordKeys;

typedef struct WordCache WordCache;

/* Belongs to the thread that made it. */
typedef struct {
	const char *start, *next; /* the last word's bytes */
	const char *end;
	WordCache *cache;
} WordScan;

/* "text" is valid UTF-8, and must outlive the scan. */
WordScan words_scan(const char *text, gsize size);

/* The next word, lent until this thread's next call; NULL after the last. */
const WordKeys *words_next(WordScan *scan);

/*
 * Quickly passes over words that are not "word", and with "or_part" also have
 * no such part. It may stop early, but never passes one that is.
 */
void words_skip_to(WordScan *scan, const WordKeys *word, gboolean or_part);

/*
 * One key for all the words of a text, in their order; 0 if it has none. It
 * lets a search that is a whole subject find that subject.
 */
WordKey words_whole_key(const char *text);
