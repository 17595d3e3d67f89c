/*
 * query/mail/word_lists.h - reading the word index for one query
 */
#pragma once

#include "query/mail/facts.h"
#include "query/mail/terms.h"

typedef struct {
	gint64 until; /* mail from then on is in none of the lists */
	const Facts *facts;

	/*
	 * A GArray of Posting for each of the query's words. An identifier that
	 * no message has stands for the messages with all its parts.
	 */
	GPtrArray *words;
	GArray *whole; /* the same for the query as a subject */
} WordLists;

/* Borrows the facts. */
WordLists *word_lists_load(Db *db, const Facts *facts, const Terms *terms,
			   gint64 until, GError **error);
void word_lists_free(WordLists *lists);
