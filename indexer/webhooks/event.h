/*
 * indexer/webhooks/event.h - from a delivery of GitHub to a stored event
 *
 * An event holds only the checked values that its work needs, and no URL:
 *
 *	push		ref before after pushed_at
 *	pull_request	pull state merged head base base_ref updated_at
 *			title body? login user_id is_bot
 *	command		pull comment_id login command argument
 *
 * Any thread may call these.
 */
#pragma once

#include "common/db/db.h"
#include "common/json/fields.h"

/* Whether the value of X-Hub-Signature-256, or NULL, is right for the body. */
gboolean event_is_signed(const char *signature, Span body, const char *key);

/*
 * Reads the payload of the event "name". Returns a new object with "kind" and
 * the fields above, or with only "ignored", which says why it asks for no work.
 * A malformed one fails with ANNALS_ERROR_INVALID.
 */
json_t *event_parse(const char *name, Span body, GError **error);

/*
 * Commits it, and sets *is_new. It is not new if an event with the same fields
 * has been stored, unless that has failed.
 */
gboolean event_store(Db *db, const json_t *event, gboolean *is_new,
		     GError **error);
