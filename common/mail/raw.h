/*
 * common/mail/raw.h - a message as it came, and the fields of its header
 */
#pragma once

#include "common/db/db.h"
#include "common/span.h"

/* The message in a cell of raw_messages.packed; NULL if NULL or damaged. */
GBytes *raw_unpack(const PGresult *rows, int row, int column);

/* What follows any byte order mark, blank lines and mbox separator. */
Span raw_skip_envelope(Span message);

/* Whether an mbox in the mboxrd form puts one more ">" before the line. */
gboolean raw_needs_escape(Span line);

/*
 * Takes the next field off a header. Its value is still folded. Returns FALSE
 * at the header's end, and "text" is then the body.
 */
gboolean raw_take_field(Span *text, Span *name, Span *value);

/* The value of a message's first field of that name; empty if it has none. */
Span raw_field(Span message, const char *name);

/* A value on one line, for the caller to free. */
char *raw_unfold(Span value);
