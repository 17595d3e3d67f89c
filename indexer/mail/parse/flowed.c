/*
 * indexer/mail/parse/flowed.c - format=flowed text (RFC 3676), unwrapped
 */
#include "indexer/mail/parse/flowed.h"

#define DIFF_SIGNS " +-!@\\*"

static gboolean
starts_diff(Span line)
{
	static const char *const starts[] = { "diff -", "Index: ", "--- ",
					      "*** ",	"@@ -",	   NULL };

	return span_starts_any(line, starts);
}

/* Whether the mailer put a space before a diff's context lines, as it must. */
static gboolean
is_diff_stuffed(Span text)
{
	gboolean in_hunk = FALSE;

	while (text.size) {
		Span line = span_take_line(&text);

		if (span_starts(line, "@@ -"))
			in_hunk = TRUE;
		else if (!line.size)
			in_hunk = FALSE;
		else if (in_hunk && line.size > 1 && line.data[0] == ' ' &&
			 line.data[1] != ' ')
			return FALSE;
	}
	return TRUE;
}

static gsize
quote_depth(Span line)
{
	gsize depth = 0;

	while (span_at(line, depth) == '>')
		depth++;
	return depth;
}

static gboolean
flows_into(Span line, gsize depth, Span next, gboolean in_diff)
{
	Span words = span_from(next, depth);

	if (span_last(line) != ' ' || !span_trim(line).size ||
	    span_is(line, "-- ") || quote_depth(next) != depth ||
	    !span_trim(words).size || span_is(words, "-- ") ||
	    starts_diff(words))
		return FALSE;
	if (depth)
		span_take(&words, " ");

	/* A quoted diff is in lines too. */
	if (depth && byte_in(words.data[0], "+- "))
		return FALSE;
	return !in_diff || !byte_in(words.data[0], DIFF_SIGNS);
}

void
flowed_append(GString *out, Span text, gboolean delete_space)
{
	gboolean diff_is_stuffed = is_diff_stuffed(text);
	gboolean in_diff = FALSE, continues = FALSE;

	while (text.size) {
		Span whole = span_take_line(&text);
		gsize depth = quote_depth(whole);
		Span line = span_from(whole, depth);

		if (starts_diff(whole))
			in_diff = TRUE;
		else if (!continues && whole.size &&
			 !byte_in(whole.data[0], DIFF_SIGNS))
			in_diff = FALSE;
		if (!in_diff || diff_is_stuffed)
			span_take(&line, " ");
		if (depth && !continues)
			g_string_append_len(out, whole.data,
					    line.data - whole.data);
		continues =
			flows_into(line, depth, span_first_line(text), in_diff);
		g_string_append_len(out, line.data,
				    (gssize)line.size -
					    (continues && delete_space));
		if (!continues)
			g_string_append_c(out, '\n');
	}
}
