/*
 * common/text/utf8.h - bytes that are usually, but not surely, UTF-8
 *
 * A byte that begins no valid sequence counts as one character, and is shown
 * as U+FFFD. Any thread may call these.
 */
#pragma once

#include <glib.h>

#define UTF8_BOM "\xef\xbb\xbf"
#define UTF8_REPLACEMENT "\xef\xbf\xbd"

static inline const char *
utf8_skip_bom(const char *text)
{
	return g_str_has_prefix(text, UTF8_BOM) ? text + strlen(UTF8_BOM) :
						  text;
}

/* The length of the character at "bytes", or 0 if it is not a valid one. */
gsize utf8_char_size(const char *bytes, gsize size);

/* How many of a terminal's columns a character of that length takes. */
int utf8_char_columns(const char *character, gsize length);

/* As g_utf8_make_valid(): NULs and bad bytes become U+FFFD, for PostgreSQL. */
void utf8_append_repaired(GString *out, const char *bytes, gsize size);

/*
 * Whether a valid character could change how text around it is shown: C0 and
 * C1 controls and DEL, except tab and line feed, and the bidi controls.
 */
gboolean utf8_is_control(const char *character, gsize size);

/*
 * The outbound filter: drops those characters and repairs bad bytes. Returns
 * whether it changed anything.
 */
gboolean utf8_append_filtered(GString *out, const char *bytes, gsize size);

/* The size of the longest prefix within the limit that splits no character. */
gsize utf8_prefix_bytes(const char *bytes, gsize size, gsize max_bytes);
gsize utf8_prefix_chars(const char *bytes, gsize size, gsize max_chars);
