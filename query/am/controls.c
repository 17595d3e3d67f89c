/*
 * query/am/controls.c - characters that could hide a change from its reader
 */
#include "query/am/controls.h"

#define BYTE_ORDER_MARK 0xfeff

/*
 * Persian, Indic scripts and emoji need these between signs. The embeddings,
 * overrides and isolates of CVE-2021-42574 are not among them.
 */
static gboolean
is_joiner_or_direction_mark(gunichar c)
{
	return c >= 0x200c && c <= 0x200f;
}

/*
 * Hangul's fillers, the grapheme joiner and the variation selectors count as
 * letters or marks, so a name may have them, but they show nothing.
 */
static gboolean
is_blank_letter(gunichar c)
{
	return c == 0x115f || c == 0x1160 || c == 0x3164 || c == 0xffa0 ||
	       c == 0x034f || (c >= 0xfe00 && c <= 0xfe0f) ||
	       (c >= 0xe0100 && c <= 0xe01ef);
}

/* "before" is what stands before it on its line. */
static gboolean
could_hide(gunichar c, Span before)
{
	gboolean follows_ascii = (guchar)span_last(before) < 0x80;

	switch (g_unichar_type(c)) {
	case G_UNICODE_CONTROL:
		return c != '\t' && c != '\f';
	case G_UNICODE_LINE_SEPARATOR:
	case G_UNICODE_PARAGRAPH_SEPARATOR:
		return TRUE;
	case G_UNICODE_FORMAT:
		/* A file may begin with this mark, after the diff's sign. */
		if (c == BYTE_ORDER_MARK && before.size <= 1)
			return FALSE;
		return follows_ascii || !is_joiner_or_direction_mark(c);
	default:
		return follows_ascii && is_blank_letter(c);
	}
}

const char *
control_find(Span text)
{
	while (text.size) {
		Span line = span_take_line(&text);

		for (gsize i = 0; i < line.size; i++) {
			if (g_ascii_isprint(line.data[i]))
				continue;

			gunichar c = g_utf8_get_char_validated(
				line.data + i, (gssize)(line.size - i));

			if (g_unichar_validate(c) &&
			    could_hide(c, span_head(line, i)))
				return line.data + i;
		}
	}
	return NULL;
}
