/*
 * common/text/utf8.c - repairing, filtering and cutting text
 */
#include "common/text/utf8.h"

#define MAX_CHAR_SIZE 4

gsize
utf8_char_size(const char *bytes, gsize size)
{
	if (size == 0)
		return 0;
	if ((guchar)bytes[0] < 0x80)
		return 1;

	gsize length = (gsize)g_utf8_skip[(guchar)bytes[0]];
	if (length > size || !g_utf8_validate_len(bytes, length, NULL))
		return 0;
	return length;
}

int
utf8_char_columns(const char *character, gsize length)
{
	gunichar c = length ? g_utf8_get_char(character) : '?';

	return g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

void
utf8_append_repaired(GString *out, const char *bytes, gsize size)
{
	const char *end = bytes + size;
	const char *bad;

	while (!g_utf8_validate_len(bytes, (gsize)(end - bytes), &bad)) {
		g_string_append_len(out, bytes, bad - bytes);
		g_string_append(out, UTF8_REPLACEMENT);
		bytes = bad + 1;
	}
	g_string_append_len(out, bytes, end - bytes);
}

gboolean
utf8_is_control(const char *character, gsize size)
{
	gunichar c =
		size == 1 ? (guchar)*character : g_utf8_get_char(character);

	if (c < 0xa0)
		return c >= 0x7f || (c < ' ' && c != '\t' && c != '\n');
	return c == 0x061c || c == 0x200e || c == 0x200f ||
	       (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

gboolean
utf8_append_filtered(GString *out, const char *bytes, gsize size)
{
	gsize copied = 0;

	for (gsize at = 0; at < size;) {
		gsize length = utf8_char_size(bytes + at, size - at);

		if (length > 0 && !utf8_is_control(bytes + at, length)) {
			at += length;
			continue;
		}
		g_string_append_len(out, bytes + copied, (gssize)(at - copied));
		if (length == 0)
			g_string_append(out, UTF8_REPLACEMENT);
		at += MAX(length, 1);
		copied = at;
	}
	if (copied < size)
		g_string_append_len(out, bytes + copied,
				    (gssize)(size - copied));
	return copied > 0;
}

gsize
utf8_prefix_bytes(const char *bytes, gsize size, gsize max_bytes)
{
	if (size <= max_bytes)
		return size;
	for (gsize back = 1; back < MAX_CHAR_SIZE && back <= max_bytes;
	     back++) {
		gsize start = max_bytes - back;

		if (utf8_char_size(bytes + start, size - start) > back)
			return start;
	}
	return max_bytes;
}

gsize
utf8_prefix_chars(const char *bytes, gsize size, gsize max_chars)
{
	gsize at = 0;

	if (size <= max_chars)
		return size;
	for (; at < size && max_chars > 0; max_chars--) {
		gsize length = utf8_char_size(bytes + at, size - at);

		at += MAX(length, 1);
	}
	return at;
}
