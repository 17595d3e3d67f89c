/*
 * indexer/mail/compose.h - writing a message of plain text
 */
#pragma once

#include "common/span.h"

/* All is UTF-8, and IDs are without their brackets. */
typedef struct {
	const char *from_name, *from_address;
	const char *const *to; /* addresses; ends with NULL, or is NULL */
	const char *subject, *message_id;
	gint64 date;
	const char *const *references; /* the parent last; or NULL */
	const char *const *fields;     /* names and values in turn; or NULL */
	Span body;
	gboolean
		is_binary; /* the body may have any bytes, and must keep them */
} Letter;

/* The message with LF line ends, for the caller to free. */
char *mail_compose(const Letter *letter);
