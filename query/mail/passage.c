#include "query/mail/passage.h"

#define ELLIPSIS "\xe2\x80\xa6"

/* Goes back by up to so many characters, then on to the start of a word. */
static const char *
find_start(const char *text, const char *spot, guint characters)
{
	const char *start = spot;

	while (start > text && characters-- > 0)
		start = g_utf8_prev_char(start);
	if (start == text)
		return start;
	while (start < spot && !g_ascii_isspace(*start))
		start++;
	return start;
}

char *
passage_around(const char *text, const char *spot, guint characters)
{
	const char *at = find_start(text, spot, characters / 3);
	GString *passage = g_string_new(at > text ? ELLIPSIS : "");
	gsize last_gap = 0;

	/* Room is kept for both ellipses. */
	for (guint left = characters - 2; left > 0; left--) {
		gboolean is_first = left == characters - 2;
		const char *next = at;

		while (g_ascii_isspace(*next))
			next++;
		if (!*next)
			return g_string_free(passage, FALSE);
		if (next > at && !is_first) {
			last_gap = next > spot ? passage->len : 0;
			g_string_append_c(passage, ' ');
			at = next;
			continue;
		}
		at = g_utf8_next_char(next);
		g_string_append_len(passage, next, at - next);
	}
	if (*at && last_gap > 0)
		g_string_truncate(passage, last_gap);
	if (*at)
		g_string_append(passage, ELLIPSIS);
	return g_string_free(passage, FALSE);
}
