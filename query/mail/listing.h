/*
 * query/mail/listing.h - threads by what they are, without a query
 */
#pragma once

#include "common/db/ids.h"
#include "query/mail/scope.h"

/* A thread must pass each that is set. */
typedef struct {
	guint32 participant;
	gboolean unanswered;
	const Ids *patching; /* it has one of these messages */
	const char *anchor, *fate;
} ThreadFilter;

/*
 * Up to "limit" threads after the first "offset", the most recently active
 * first. Sets *total to how many there are.
 */
Ids *list_threads(Db *db, const MailScope *scope, const ThreadFilter *filter,
		  gint64 offset, gint64 limit, gint64 *total, GError **error);
