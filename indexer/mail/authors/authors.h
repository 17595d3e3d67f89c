/*
 * indexer/mail/authors/authors.h - from senders to authors
 *
 * A sender is a name with an address. An author is the senders that are one
 * person, and has the least of their ids. All of these run inside
 * mail_transaction().
 */
#pragma once

#include "common/db/ids.h"
#include "indexer/mail/authors/identity.h"

/* One message's sender. */
typedef struct {
	Identity identity;
	gint64 sent_at;
	guint32 sender_id, author_id; /* the results */
} Authorship;

/*
 * Finds or makes the senders and authors of messages that are about to be
 * stored, and counts the messages. Adds the addresses that were not known
 * before to "new_addresses", borrowed from "messages".
 */
gboolean authors_add(Db *db, Authorship *messages, guint count,
		     GPtrArray *new_addresses, GError **error);

/* After messages were erased. A sender who has none left is erased too. */
gboolean authors_recount(Db *db, const Ids *senders, GError **error);

/*
 * Replaces the mailmap of an origin, "repository" or "operator", and applies
 * it. Empty text removes it.
 */
gboolean authors_set_mailmap(Db *db, const char *origin, const char *text,
			     GError **error);

/*
 * Works out anew who is who, moves the messages, and renews the rows of the
 * authors concerned.
 */
gboolean authors_regroup(Db *db, GError **error);

/* Renews the rows of these authors from their senders'. */
gboolean authors_renew(Db *db, const Ids *authors, GError **error);
