/*
 * indexer/mail/input/entry.h - a message, from the form that an archive keeps
 *
 * One without a Message-ID is known by a hash of its bytes, so all that read an
 * archive must take the same bytes from it.
 */
#pragma once

#include "common/span.h"
#include "indexer/mail/parse/message.h"

/* Too large to parse is still worth keeping raw, up to a point. */
#define ENTRY_MAX_BYTES (2 * MAIL_MAX_BYTES)

static inline Span
span_of_bytes(GBytes *raw)
{
	return (Span){ g_bytes_get_data(raw, NULL), g_bytes_get_size(raw) };
}

/* The message in a file or blob of its own, which may begin like an mbox. */
Span entry_without_separator(Span entry);

/* The message in an mbox's bytes from one separator up to the next. */
GBytes *entry_raw(Span entry);

/* The same, in an mbox that escapes nothing. */
GBytes *entry_verbatim(Span entry);

/* Appends a message so that entry_raw() gives it back, as mboxrd does. */
void entry_append_escaped(GString *entry, Span message);

/* Whether "part" is "whole" with one ">" less on some ">From " lines. */
gboolean entry_lost_quotes(Span whole, Span part);
