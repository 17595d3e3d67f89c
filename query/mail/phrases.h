/*
 * query/mail/phrases.h - which messages have a phrase
 *
 * Only their texts can tell, and reading those is the dearest part of a search.
 * So ask only about the messages that can still change the page.
 */
#pragma once

#include "query/mail/facts.h"
#include "query/mail/terms.h"

typedef struct {
	ToolCall *call;
	const Keys *threads;
	const Terms *terms;

	/* One of the terms' phrases; NULL for all that are not excluded. */
	const Phrase *only;
} PhraseQuery;

/*
 * Removes from a set, at little cost, many of the messages that lack the
 * phrases. How many depends on what the cache holds.
 */
void phrases_narrow(const PhraseQuery *query, const MailScope *scope,
		    Bitset *messages, guint32 id_limit);

/*
 * Leaves in "messages", of each thread, the first "per_thread" that have the
 * phrases. Fails with ANNALS_ERROR_LIMIT once the call is out of time.
 */
gboolean phrases_keep(const PhraseQuery *query, Ids *messages, guint per_thread,
		      GError **error);
