/*
 * indexer/mail/store/set_aside.h - messages that the database refuses
 *
 * One such message must not stop the others, and must not be lost. All of
 * these run inside mail_transaction().
 */
#pragma once

#include "common/db/db.h"
#include "indexer/mail/store/arrival.h"

/* May be called again with some of the same arrivals, after a rollback. */
typedef gboolean StoreFunc(Db *db, GPtrArray *arrivals, gpointer data,
			   GError **error);

/*
 * Stores the arrivals with "store", but for those that the database refuses.
 * Each of those gets a "refusal". Fails if no message is at fault, as when the
 * disk is full.
 */
gboolean store_all_but_refused(Db *db, GPtrArray *arrivals, StoreFunc *store,
			       gpointer data, GError **error);

/* Keeps a refused arrival for the next import of a list. */
gboolean set_aside_for_import(Db *db, Arrival *arrival, const char *list,
			      GError **error);

/* Records that a stored message could not be parsed again. */
gboolean set_aside_for_reparse(Db *db, const Arrival *arrival, GError **error);

/* Drops the copy of an arrival that was kept for a list, if there is one. */
gboolean set_aside_drop(Db *db, Arrival *arrival, const char *list,
			GError **error);

/* Tells the operator, once the transaction has stored the others. */
void set_aside_report(const Arrival *arrival, const char *next_try);
