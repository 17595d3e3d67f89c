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

/*
 * After messages were erased: "senders" has the sender of each. A sender who
 * has none left is erased too.
 */
gboolean authors_subtract(Db *db, const Ids *senders, GError **error);

/* Counts the messages of every sender anew, and regroups them all. */
gboolean authors_recount(Db *db, GError **error);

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

/*
 * The same for the senders that a change can bear on: the new ones, those that
 * are related to them, and those that were related to the "erased". Those rows
 * begin with author_id, name_key and address_key; NULL is none.
 */
gboolean authors_regroup_related(Db *db, const PGresult *erased,
				 GError **error);

/* Renews the rows of these authors from their senders'. */
gboolean authors_renew(Db *db, const Ids *authors, GError **error);
