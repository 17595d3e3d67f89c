/*
 * indexer/links/links.h - what joins the mail to the history
 *
 * The view code_commit_threads joins what commits mention to what messages
 * mention, so each side is worked out once, when it arrives.
 */
#pragma once

#include "common/db/ids.h"
#include "common/json/fields.h"

/*
 * Follows a change to the live history: reads the new commits' trailers,
 * resolves the mail's anchors again and applies the repository's .mailmap.
 * Call it last in the transaction that made the change. It waits for "link",
 * which reads the history in many statements and must not see it move.
 */
gboolean links_refresh(Db *db, GError **error);

/* Resolves the anchors of new messages, inside mail_transaction(). */
gboolean links_resolve_anchors(Db *db, const Ids *messages, GError **error);

/*
 * Matches commits with posted patches, ties series together and reads reviews,
 * for what is new or else "anew". "db" must not be in a transaction.
 */
gboolean links_run(Db *db, gboolean anew, GError **error);

/* The section of "annals-index status". */
json_t *links_status(Db *db, GError **error);
