/*
 * indexer/mail/store/withdraw.h - mail that public-inbox has taken back
 *
 * A deletion is committed to the newest epoch, which may be imported before the
 * one with the message. A purge or an edit leaves only a rewritten history. So
 * table inbox_copies keeps what each repository last did with each message, and
 * the highest epoch decides. All that takes a Db runs inside
 * mail_transaction().
 */
#pragma once

#include "indexer/mail/input/input.h"
#include "indexer/mail/store/arrival.h"

/* What one repository did, in the items of one batch. */
typedef struct InboxLog InboxLog;

InboxLog *inbox_log_new(void);
void inbox_log_free(InboxLog *log);

/* Passes over an item of no repository. "message_id" is NULL if it has none. */
void inbox_log_add(InboxLog *log, const MailItem *item, const char *message_id);

/* Records it, and adds a withdrawal for each message that has been purged. */
gboolean inbox_log_save(const InboxLog *log, Db *db, Provenance *provenance,
			const MailRules *rules, GPtrArray *withdrawals,
			GError **error);

/*
 * Sets the fate of withdrawals. Any mail can bear a Message-ID, so the bytes of
 * the stored message must be the same too. A cross-post only leaves this list.
 */
gboolean screen_withdrawals(Db *db, GPtrArray *withdrawals, const char *list,
			    GError **error);

/* Calls those arrivals known that the list's archive has taken back. */
gboolean screen_withdrawn(Db *db, GPtrArray *arrivals, const char *list,
			  GError **error);
