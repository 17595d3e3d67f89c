/*
 * indexer/mail/parse/headers.h - the header of a message or of a MIME part
 *
 * A list's mail has some sixty fields and we read a few, so this only notes
 * where those are. GMime's parser makes an object of each, which takes as long
 * as all the rest of a parse.
 */
#pragma once

#include "common/span.h"

typedef enum {
	FIELD_ARCHIVED_AT,
	FIELD_BEEN_THERE,
	FIELD_CC,
	FIELD_CONTENT_DISPOSITION,
	FIELD_CONTENT_LENGTH,
	FIELD_CONTENT_TYPE,
	FIELD_DATE,
	FIELD_FROM,
	FIELD_IN_REPLY_TO,
	FIELD_LIST_ID,
	FIELD_LIST_POST,
	FIELD_MAILING_LIST,
	FIELD_MESSAGE_ID,
	FIELD_ORIGINAL_FROM,
	FIELD_RECEIVED,
	FIELD_REFERENCES,
	FIELD_REPLY_TO,
	FIELD_SENDER,
	FIELD_SUBJECT,
	FIELD_SUPERSEDES,
	FIELD_TO,
	FIELD_TRANSFER_ENCODING,
	FIELD_COUNT,
} Field;

typedef struct {
	/* Of each field the first that is not empty: trimmed, still folded. */
	Span fields[FIELD_COUNT];
	Span body;
} Headers;

/* A part may lack a header, and then all of it is body. */
Headers headers_of_part(Span part);

/* The same, past a byte order mark, blank lines or an mbox separator. */
Headers headers_of_message(Span message);

/* How many of From, Date, Subject, Message-ID and Received there are. */
int headers_count_essential(const Headers *headers);

/*
 * A value as one line of UTF-8, with its encoded words decoded and its white
 * space collapsed. Raw bytes are read as UTF-8, or else as Windows-1252.
 */
char *header_text(Span value);
