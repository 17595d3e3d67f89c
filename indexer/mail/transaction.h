/*
 * indexer/mail/transaction.h - how the mail's tables are changed
 */
#pragma once

#include "common/db/db.h"

/* Waits for its turn to change the mail, and holds that until the commit. */
#define SQL_LOCK_MAIL                                                          \
	"SET LOCAL lock_timeout = 0; LOCK TABLE mail_counters IN EXCLUSIVE MODE"

typedef gboolean MailChange(Db *db, gpointer data, GError **error);

/*
 * Commits the change, or rolls it back if it fails. Changes take turns, since
 * the history's writer makes some while an import runs.
 */
gboolean mail_transaction(Db *db, MailChange *change, gpointer data,
			  GError **error);

/* Makes the rest of a transaction that is under way such a change. */
gboolean mail_take_turn(Db *db, GError **error);

/* Takes the next "count" ids of a counter, from *first on. None is 0. */
gboolean mail_take_ids(Db *db, const char *counter, guint count, guint32 *first,
		       GError **error);
