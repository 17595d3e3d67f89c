/*
 * query/mail/word_lists.h - reading the word index for one query
 */
#pragma once

#include "query/mail/facts.h"
#include "query/mail/terms.h"

/* One word in all the mail, whatever a call's "until". */
typedef struct {
	Cached cached;
	Bitset *having; /* the messages */
	guint8 *uses;	/* by id, as in a Posting; 0 for the others */
} WordList;

/*
 * A WordList for each of the query's words, and last one for the query as a
 * subject. An identifier that no message of "visible" has stands for the
 * messages with all its parts.
 */
GPtrArray *word_lists_load(Db *db, const MailScope *scope, const Facts *facts,
			   const Terms *terms, const Bitset *visible,
			   GError **error);

/* How many of the messages "visible" have it. */
guint32 word_list_count(const WordList *list, const Facts *facts,
			const Bitset *visible);
