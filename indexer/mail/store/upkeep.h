/*
 * indexer/mail/store/upkeep.h - what an operator does to stored mail
 *
 * The caller holds the mail's writer lock. Each change is one transaction.
 */
#pragma once

#include "indexer/status.h"

/* Makes everything anew from the raw messages. All ids stay. */
gboolean mail_reparse(Db *db, GError **error);

/*
 * Erases a message and keeps it from coming back; to repeat that is harmless.
 * Returns {erased, quoted_by: [{message_id, author, sent_at}]}.
 */
json_t *mail_forget(Db *db, const char *message_id, GError **error);

StatusFunc mail_status;

/*
 * These grant and revoke what MAIL_ROLE needs to read raw mail. Showing first
 * notes what was redacted from any mail that an older Annals stored, a batch at
 * a time. Hiding needs no lock.
 */
gboolean mail_show_addresses(Db *db, GError **error);
gboolean mail_hide_addresses(Db *db, GError **error);
