/*
 * query/mail/terms.h - what a search of the mail asks for
 *
 *	word		messages that have it rank higher
 *	"some words"	a message must have them, in this order
 *	-word, -"some words"	no message of the thread may have them
 */
#pragma once

#include "common/mail/words.h"

#define MAX_QUERY_WORDS 64

typedef struct {
	guint first, count; /* in the query's words */
	gboolean excluded;
} Phrase;

typedef struct {
	WordKeys words[MAX_QUERY_WORDS];
	gboolean excluded[MAX_QUERY_WORDS];
	guint word_count;

	/* An excluded word is a phrase of one. */
	Phrase phrases[MAX_QUERY_WORDS];
	guint phrase_count;

	WordKey whole; /* see words_whole_key() */
} Terms;

/* Fails if the query has too many words, or none to look for. */
gboolean terms_parse(Terms *terms, const char *query, GError **error);

/* The first phrase that is not excluded, or NULL. */
const Phrase *terms_first_required(const Terms *terms);

/*
 * Where "text" has these words in a row, whatever is between them; or NULL. A
 * single word may also be a part of an identifier.
 */
const char *words_find(const char *text, const WordKeys *words, guint count);
