/*
 * common/mail/redact.h - text without its email addresses
 */
#pragma once

#include "common/span.h"

#define REDACTED "[email]"

/*
 * Replaces each address in valid UTF-8, also one spelt with "%40", "(at)" or
 * "(a)", or bracketed with " at ". A Message-ID looks the same, and stays only
 * in a URL that holds one of "id_urls", a list that ends with NULL. The sign
 * that begins a diff's line always stays.
 */
void redact(const char *const *id_urls, GString *text);

/* The same for a string, which it takes over. */
char *redact_string(const char *const *id_urls, char *text);

/* A quick test: FALSE if the text has no spelling of "@" at all. */
gboolean redact_may_change(Span text);
