/*
 * query/mail/raw.h - mail with its addresses
 *
 * The reader's role never sees an address. These ask through connections of
 * MAIL_ROLE, which may read only while the operator has addresses shown. What
 * they give must not outlast the call, unless addresses_are_shown() is asked
 * again before each use.
 */
#pragma once

#include "common/db/ids.h"
#include "common/span.h"
#include "common/tool/tool.h"

gboolean addresses_are_shown(Db *db, gboolean *shown, GError **error);

/*
 * Fails with ANNALS_ERROR_FORBIDDEN unless they are, and says how to show them.
 */
gboolean addresses_check_shown(Db *db, GError **error);

typedef struct {
	char *address;	 /* the sender's, in lower case; or NULL */
	GStrv originals; /* private */
	GBytes *bytes;	 /* the whole message, if that was asked for */
} RawMail;

typedef enum {
	RAW_ADDRESSES,
	RAW_WITH_BYTES,
} RawExtent;

/*
 * The RawMail of each message, in order. Fails with ANNALS_ERROR_NOT_FOUND if
 * one has been forgotten since the call began.
 */
GPtrArray *raw_mail_load(ToolCall *call, const Ids *messages, RawExtent extent,
			 GError **error);

/* Its bytes, which must have been asked for. */
Span raw_mail_span(const RawMail *mail);

/* The texts of a message. A patch's is RAW_PATCH plus its "ord". */
enum {
	RAW_SUBJECT,
	RAW_BODY,
	RAW_PATCH
};

/* One of those as it was sent, given the stored one. */
GString *raw_mail_unredact(const RawMail *mail, guint which, Span stored,
			   GError **error);
