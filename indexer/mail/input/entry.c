#include "indexer/mail/input/entry.h"

#include "common/mail/raw.h"
#include "common/text/utf8.h"

Span
entry_without_separator(Span entry)
{
	if (span_starts(entry, "From "))
		span_take_line(&entry);
	return entry;
}

/* Takes one ">" off each ">From " and ">>From " that begins a line. */
static GBytes *
unescape(Span text)
{
	GString *raw = g_string_sized_new(text.size);
	const char *copied = text.data, *found;
	Span rest = text;

	while ((found = span_find(rest, ">From "))) {
		const char *start = found;

		while (start > text.data && start[-1] == '>')
			start--;
		if (start > text.data && start[-1] == '\n') {
			g_string_append_len(raw, copied, found - copied);
			copied = found + 1;
		}
		rest = span_between(found + 1, span_end(text));
	}
	g_string_append_len(raw, copied, span_end(text) - copied);
	return g_string_free_to_bytes(raw);
}

/* Without the blank line that most dialects put before a separator. */
static Span
without_gap(Span text)
{
	if (span_ends(text, UTF8_BOM))
		text.size -= strlen(UTF8_BOM);
	if (span_ends(text, "\n\r\n"))
		text.size -= 2;
	else if (span_ends(text, "\n\n"))
		text.size--;
	return text;
}

GBytes *
entry_raw(Span entry)
{
	return unescape(without_gap(entry_without_separator(entry)));
}

GBytes *
entry_verbatim(Span entry)
{
	Span raw = without_gap(entry_without_separator(entry));

	return g_bytes_new(raw.data, raw.size);
}

void
entry_append_escaped(GString *entry, Span message)
{
	for (Span rest = message; rest.size;) {
		Span line = span_take_line(&rest);

		if (line.data > message.data && raw_needs_escape(line))
			g_string_append_c(entry, '>');
		g_string_append_len(entry, line.data, rest.data - line.data);
	}
}

gboolean
entry_lost_quotes(Span whole, Span part)
{
	whole = span_trim_end(whole);
	part = span_trim_end(part);
	while (whole.size || part.size) {
		Span line = span_take_line(&whole);
		Span other = span_take_line(&part);

		if (span_compare(line, other) == 0)
			continue;
		if (!span_take(&line, ">") || !raw_needs_escape(line) ||
		    span_compare(line, other) != 0)
			return FALSE;
	}
	return TRUE;
}
