/*
 * indexer/mail/store/rows.h - the rows that arrivals become
 */
#pragma once

#include "common/db/db.h"
#include "indexer/mail/store/arrival.h"

/* The key of a patch in the table below. The caller frees it. */
char *patch_key(guint32 message, const char *filename);

/* The value of messages.topic_hash, or 0 for NULL. */
gint64 topic_hash(const MailMessage *message);

/* These take arrivals that are prepared and have their ids. */
gboolean rows_copy_raw(Db *db, const GPtrArray *arrivals, GError **error);
gboolean rows_update_problems(Db *db, const GPtrArray *arrivals,
			      GError **error);

/* Of parsed arrivals. It is a part of rows_copy_parsed(). */
gboolean rows_copy_redactions(Db *db, const GPtrArray *arrivals,
			      GError **error);

/*
 * The arrivals are parsed and have their threads and authors. "patch_ids" maps
 * patch_key() to the id that a patch had before.
 */
gboolean rows_copy_parsed(Db *db, const GPtrArray *arrivals,
			  GHashTable *patch_ids, GError **error);
