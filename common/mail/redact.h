/*
 * common/mail/redact.h - text without its email addresses
 */
#pragma once

#include "common/span.h"

#define REDACTED "[email]"

/* What a text is decides how much must speak for an address in it. */
typedef enum {
	REDACT_PROSE, /* a bare "ann at example.org" is one too */
	REDACT_CODE,  /* it is not, since a patch must keep its lines */
	REDACT_PATHS, /* nor is "logo@2x.png": the domain must be a real one */
} RedactScope;

/*
 * Replaces each address, also one spelt with "%40", "(at)", "(a)" or " at ". A
 * Message-ID looks the same, and stays only in a URL that holds one of
 * "id_urls", a list that ends with NULL. The sign that begins a diff's line
 * always stays, and so does a line of a binary patch.
 *
 * The text has no NUL. A byte that is not UTF-8 counts as a letter.
 */
void redact(const char *const *id_urls, GString *text, RedactScope scope);

/* The same for a string of prose, which it takes over. */
char *redact_string(const char *const *id_urls, char *text);

/* A quick test: FALSE if the text has no spelling of "@" at all. */
gboolean redact_may_change(Span text);

/* How many times REDACTED stands in a text. */
gsize redacted_count(Span text);

/*
 * What each REDACTED of "redacted" stands for in the text that it was made
 * from, for the caller to g_strfreev(). None of those is empty.
 */
GStrv redacted_originals(Span redacted, Span text);

/*
 * The reverse: the text again, from a list that ends with NULL or an empty
 * string. Returns NULL if the list is too short.
 */
GString *unredact(Span redacted, const char *const *originals);
