#include "query/mail/quotes.h"

static gboolean
is_quoted_text(Span line)
{
	if (!span_take(&line, ">"))
		return FALSE;
	while (span_take(&line, ">") || span_take(&line, " "))
		continue;
	return span_trim(line).size > 0;
}

/* Takes lines off "body" up to the wanted one, and adds the quoted ones. */
static gboolean
skip_to_line(Span *body, Span wanted, GArray *quoted)
{
	while (body->size) {
		Span line = span_take_line(body);

		if (span_compare(span_trim(line), wanted) == 0)
			return TRUE;
		if (is_quoted_text(line))
			g_array_append_val(quoted, line);
	}
	return FALSE;
}

static void
append_line(GString *text, Span line)
{
	g_string_append_len(text, line.data, (gssize)line.size);
	g_string_append_c(text, '\n');
}

static void
append_quote(GString *text, const GArray *lines, guint count)
{
	for (guint i = lines->len - MIN(count, lines->len); i < lines->len; i++)
		append_line(text, g_array_index(lines, Span, i));
	if (lines->len > 0)
		g_string_append_c(text, '\n');
}

char *
quotes_restore(Span own, Span body, guint count)
{
	GString *text = g_string_new(NULL);
	g_autoptr(GArray) quoted = g_array_new(FALSE, FALSE, sizeof(Span));

	while (own.size) {
		Span line = span_take_line(&own), words = span_trim(line);

		g_array_set_size(quoted, 0);
		if (words.size && skip_to_line(&body, words, quoted))
			append_quote(text, quoted, count);
		append_line(text, line);
	}
	return g_strchomp(g_string_free(text, FALSE));
}
