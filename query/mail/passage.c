#include "query/mail/passage.h"

#include "common/span.h"

#define ELLIPSIS "\xe2\x80\xa6"

typedef enum {
	LINE_OF_PROSE,
	LINE_OF_EITHER, /* as the line before it is */
	LINE_OF_DIFF,
} LineKind;

/*
 * A PatchReader would have to begin at the top of a text that may have
 * megabytes, and takes a quoted diff for prose.
 */
static LineKind
line_kind(const char *line)
{
	static const char *const headers[] = { "@@ -", "diff -", "--- a/",
					       "+++ ", "***************" };

	while (*line == '>')
		line += line[1] == ' ' ? 2 : 1;
	for (gsize i = 0; i < G_N_ELEMENTS(headers); i++)
		if (strncmp(line, headers[i], strlen(headers[i])) == 0)
			return LINE_OF_DIFF;
	if (byte_in(*line, " \t\r\n+-!*\\") ||
	    strncmp(line, "index ", strlen("index ")) == 0)
		return LINE_OF_EITHER;
	return LINE_OF_PROSE;
}

static gboolean
is_in_diff(const char *text, const char *at)
{
	for (;;) {
		const char *newline = memrchr(text, '\n', (gsize)(at - text));
		LineKind kind = line_kind(newline ? newline + 1 : text);

		if (kind != LINE_OF_EITHER || !newline)
			return kind == LINE_OF_DIFF;
		at = newline;
	}
}

static const char *
skip_space(const char *at)
{
	while (g_ascii_isspace(*at))
		at++;
	return at;
}

/*
 * Goes back by up to so many characters, then on to the start of a word, or in
 * a diff to that of a line.
 */
static const char *
find_start(const char *text, const char *spot, guint characters)
{
	const char *start = spot;

	while (start > text && characters-- > 0)
		start = g_utf8_prev_char(start);
	if (start == text)
		return start;

	const char *newline =
		memchr(start - 1, '\n', (gsize)(spot - start) + 1);

	if (newline && is_in_diff(text, newline + 1))
		return newline + 1;
	while (start < spot && !g_ascii_isspace(*start))
		start++;
	return skip_space(start);
}

/*
 * Moves *at into or past some white space, and returns the character that
 * stands for what it passed. Empty lines are left out.
 */
static char
take_space(const char **at, gboolean *in_diff)
{
	const char *end = skip_space(*at);
	const char *newline = memrchr(*at, '\n', (gsize)(end - *at));
	gboolean was_in_diff = *in_diff;

	if (!newline && was_in_diff)
		return *(*at)++ == '\t' ? '\t' : ' ';
	if (newline) {
		LineKind kind = line_kind(newline + 1);

		if (kind != LINE_OF_EITHER)
			*in_diff = kind == LINE_OF_DIFF;
	}
	*at = *in_diff ? newline + 1 : end;
	return *in_diff || was_in_diff ? '\n' : ' ';
}

char *
passage_around(const char *text, const char *spot, guint characters)
{
	const char *at = find_start(text, spot, characters / 3);
	GString *passage = g_string_new(at > text ? ELLIPSIS : "");
	gboolean in_diff = is_in_diff(text, at);
	gsize last_gap = 0;

	/* Room is kept for both ellipses. */
	guint left = characters - 2;

	if (in_diff && at > text && at[-1] == '\n') {
		g_string_append_c(passage, '\n');
		left--;
	} else {
		at = skip_space(at);
		in_diff = is_in_diff(text, at);
	}
	for (; left > 0; left--) {
		const char *next = skip_space(at);

		if (!*next)
			return g_string_free(passage, FALSE);
		if (next > at) {
			last_gap = next > spot ? passage->len : 0;
			g_string_append_c(passage, take_space(&at, &in_diff));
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
