#include "common/diff/layout.h"

static gboolean
is_word_byte(char byte)
{
	return is_name_byte(byte) || (guint8)byte >= 0x80;
}

/*
 * Skips the star of a block comment's line, or a line comment's leader if the
 * line before had it too: adding or removing the first one is a real change.
 */
static const char *
skip_leader(const char *next, const char *end, char *previous_leader)
{
	const char *after = next;

	while (after < end && *after == *next && byte_in(*after, "*#/-"))
		after++;

	gboolean is_leader =
		after > next && (after == end || g_ascii_isspace(*after));
	gboolean skip =
		is_leader && (*next == '*' || *next == *previous_leader);

	*previous_leader = '\0';
	if (is_leader)
		*previous_leader = *next;
	return skip ? after : next;
}

static void
append_line(GString *out, const char *next, const char *end, char *leader)
{
	while (next < end && g_ascii_isspace(*next))
		next++;
	while (next < end && (g_ascii_isspace(end[-1]) || end[-1] == '\\'))
		end--;
	next = skip_leader(next, end, leader);

	gsize length = out->len;
	g_string_set_size(out, length + (gsize)(end - next) + 1);
	for (gboolean spaced = TRUE; next < end; next++) {
		if (g_ascii_isspace(*next)) {
			spaced = TRUE;
			continue;
		}
		if (spaced && length > 0 && is_word_byte(*next) &&
		    is_word_byte(out->str[length - 1]))
			out->str[length++] = ' ';
		out->str[length++] = *next;
		spaced = FALSE;
	}
	g_string_truncate(out, length);
}

void
layout_normalize(GString *out, const Lines *lines, guint32 start, guint32 count,
		 guint32 *ends)
{
	char leader = '\0';

	g_string_truncate(out, 0);
	for (guint32 i = 0; i < count; i++) {
		const char *line = lines_at(lines, start + i);

		append_line(out, line, line + lines_size(lines, start + i),
			    &leader);
		if (ends)
			ends[i] = (guint32)out->len;
	}
}
