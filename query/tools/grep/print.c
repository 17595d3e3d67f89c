/*
 * The result is only text, which may have come from a server. So its parts are
 * told apart by their look: a wrong guess costs some colour, never a byte.
 */
#include "query/tools/grep/print.h"

#include "query/grep/request.h"
#include "query/grep/shell.h"

static void
print_front(Printer *out, Style style, Span *line, gsize size)
{
	print_bytes(out, style, line->data, size);
	*line = span_from(*line, size);
}

/* The size of the digits that come before a ":" or "-", or 0. */
static gsize
number_size(Span text)
{
	guint ignored;
	gsize digits = span_take_number(&text, &ignored);

	return byte_in(span_at(text, 0), ":-") ? digits : 0;
}

/* The size of the file name that a line starts with, or 0. */
static gsize
name_size(const GrepRequest *request, Span line)
{
	for (gsize i = 0; i < line.size && !g_ascii_isspace(line.data[i]); i++)
		if (line.data[i] == ':' ||
		    (line.data[i] == '-' && request->numbers &&
		     request->has_context &&
		     number_size(span_from(line, i + 1))))
			return i;
	return request->show > SHOW_COUNTS ? line.size : 0;
}

static gboolean
has_name(const GrepRequest *request, Span line)
{
	const char *only = request->operands->len == 1 ?
				   request->operands->pdata[0] :
				   NULL;

	if (request->names != NAMES_IF_SEVERAL)
		return request->names == NAMES_ALWAYS;
	return !only || span_starts(line, only) ||
	       span_starts(line, "/commit/") || strpbrk(only, "*?[");
}

static void
print_line(Printer *out, const GrepRequest *request, Span line)
{
	g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(MatchSpan));
	gsize size = has_name(request, line) ? name_size(request, line) : 0;

	print_front(out, STYLE_PATH, &line, size);
	print_front(out, STYLE_HUNK, &line, size > 0 && line.size > 0);
	size = request->numbers ? number_size(line) : 0;
	print_front(out, STYLE_LINE_NUMBER, &line, size);
	print_front(out, STYLE_HUNK, &line, size > 0);
	if (request->show == SHOW_LINES)
		matcher_spans(request->matcher, line.data, line.size, spans,
			      NULL);

	const char *start = line.data;

	for (guint i = 0; i < spans->len; i++) {
		MatchSpan span = g_array_index(spans, MatchSpan, i);

		print_front(out, STYLE_PLAIN, &line,
			    start + span.start - line.data);
		print_front(out, STYLE_MATCH, &line, span.end - span.start);
	}
	print_front(out, STYLE_PLAIN, &line, line.size);
}

void
grep_print(Printer *out, const json_t *args, const json_t *result)
{
	Span rest = json_span(result);
	g_autoptr(ShellLine) line =
		printer_has_color(out) ?
			shell_parse(json_get_text(args, "command"), NULL) :
			NULL;
	g_auto(GStrv) words =
		line && line->pipeline->len == 1 ?
			shell_plain_words(line->pipeline->pdata[0]) :
			NULL;
	g_autoptr(GrepRequest) request =
		words ? request_new(words, 0, NULL) : NULL;
	const char *newline;

	while (request && (newline = memchr(rest.data, '\n', rest.size))) {
		print_line(out, request, span_between(rest.data, newline));
		rest = span_between(newline, span_end(rest));
		print_front(out, STYLE_PLAIN, &rest, 1);
	}
	print_front(out, STYLE_PLAIN, &rest, rest.size);
}
