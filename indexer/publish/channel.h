/*
 * indexer/publish/channel.h - a publication, and the ways to send one
 *
 * A publication is one thing that is sent for a review: a reply, a check or a
 * review on GitHub. publish.c decides when, and a channel knows how.
 */
#pragma once

#include "common/db/db.h"
#include "common/json/fields.h"
#include "indexer/publish/policy.h"

typedef struct {
	Db *db;
	gint64 id;
	ChannelKind kind;
	const Policy *policy;
	const char *post, *marker; /* as in the table publications */
	json_t *review;		   /* from review_read() */

	/*
	 * Of the review's message: subject, from_name, address?,
	 * references_ids, version_id, series_id, and for a pull request pull
	 * and head.
	 */
	json_t *posting;

	char *content; /* what "compose" gave */
	char *target;  /* the channel's own */
} Publication;

typedef enum {
	OUTCOME_SENT,
	OUTCOME_NOT_SENT,  /* certainly not, and it may work later */
	OUTCOME_REFUSED,   /* certainly not, and it will not */
	OUTCOME_UNKNOWN,   /* looking it up later will tell */
	OUTCOME_UNCERTAIN, /* only a person can tell */
} Outcome;

typedef struct {
	/* What would be sent, for the caller to free. It only reads the
	 * database. */
	char *(*compose)(const Publication *item, GError **error);

	/* All that can be done before the intent is recorded. May be NULL. */
	gboolean (*prepare)(Publication *item, GError **error);

	/* Sets the error unless it was sent. */
	Outcome (*send)(Publication *item, GError **error);

	/* Whether an earlier run sent it. Sets the error if it cannot tell. */
	Outcome (*look_up)(Publication *item, GError **error);
} Channel;

extern const Channel maildir_channel, sendmail_channel, patchwork_channel;
extern const Channel github_review_channel, github_check_channel;
extern const Channel github_status_channel;
