/*
 * indexer/webhooks/pulls.h - pull requests, stored as the mail of a list
 */
#pragma once

#include "common/db/db.h"
#include "common/json/fields.h"

#define PULLS_LIST "pull-requests"

/*
 * Follows an event of the kind pull_request: stores a new version, or withdraws
 * the last. It may be repeated, also after a crash. "db" must not be in a
 * transaction.
 *
 * ANNALS_ERROR_NOT_FOUND means that there is nothing to store, and
 * ANNALS_ERROR_LIMIT that there is too much. After any other, try again.
 */
gboolean pull_update(Db *db, const json_t *event, GError **error);

/* The Message-ID of the newest version's cover letter, for the caller to free.
 */
char *pull_newest_cover(Db *db, gint64 pull, GError **error);
