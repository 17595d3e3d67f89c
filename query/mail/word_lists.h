/*
 * query/mail/word_lists.h - reading the word index for one query
 */
#pragma once

#include "common/db/db.h"
#include "common/mail/word_pages.h"
#include "query/mail/terms.h"

typedef struct FactTable FactTable;

typedef struct {
	gint64 until;	  /* mail from then on is in none of the lists */
	FactTable *table; /* holds the facts */
	const MessageFacts *facts; /* by id, in the machine's byte order */
	guint32 id_limit;	   /* above every id, and above 0 */

	/*
	 * A GArray of Posting for each of the query's words. An identifier that
	 * no message has stands for the messages with all its parts.
	 */
	GPtrArray *words;
	GArray *whole; /* the same for the query as a subject */
} WordLists;

WordLists *word_lists_load(Db *db, const Terms *terms, gint64 until,
			   GError **error);
void word_lists_free(WordLists *lists);

/* Whether an id below the limit is that of a message before "until". */
static inline gboolean
word_lists_have(const WordLists *lists, guint32 id)
{
	return lists->facts[id].own_words &&
	       lists->facts[id].sent_at < lists->until;
}
