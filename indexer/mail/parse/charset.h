/*
 * indexer/mail/parse/charset.h - from a mailer's bytes to storable text
 */
#pragma once

#include "common/span.h"

/*
 * Appends "bytes" as UTF-8 with LF line ends and no NUL or byte order mark.
 * The label, which may be NULL, is a hint: it means the superset that mailers
 * mean by it, and yields to the bytes where they contradict it.
 */
void charset_append(GString *out, Span bytes, const char *label);

/* Whether the bytes are UTF-16 or UTF-32, and so full of NULs though text. */
gboolean charset_is_wide(Span bytes, const char *label);
