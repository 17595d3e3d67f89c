/*
 * indexer/mail/parse/charset.h - from a mailer's bytes to storable text
 *
 * GMime converts. It is given a list of charsets, and takes the first that
 * fits every byte, or else the one that fits most. A "label" is the charset
 * that a message declares, or NULL. Any thread may call these.
 */
#pragma once

#include <gmime/gmime.h>

#include "common/span.h"

/* The name under which to convert text with that label. */
const char *charset_name(const char *label);

/* Starts GMime, once, with UTF-8 and Windows-1252 as its default list. */
void charset_start(void);

/* Appends "bytes" as UTF-8 with LF line ends and no NUL or byte order mark. */
void charset_append(GString *out, Span bytes, const char *label);

/* Whether a byte order mark or the label says UTF-16: text full of NULs. */
gboolean charset_is_wide(Span bytes, const char *label);
