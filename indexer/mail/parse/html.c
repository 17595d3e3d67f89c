/*
 * indexer/mail/parse/html.c - HTML mail as its writer would have typed it
 */
#include "indexer/mail/parse/html.h"

#include "common/text/utf8.h"

/* libxml2 looks through all open elements at each tag. */
#define MAX_OPEN_ELEMENTS 1000

#define MAX_QUOTE_MARKS 10
#define NO_BREAK_SPACE "\xc2\xa0"

typedef struct {
	GString *out;
	int quote_depth, pre_depth, hidden_depth;
	int breaks;	    /* line ends owed before the next word */
	gboolean has_space; /* a space is owed */
	gboolean has_text;
} Writer;

static void
write_owed(Writer *writer)
{
	if (writer->has_text && !writer->breaks) {
		if (writer->has_space)
			g_string_append_c(writer->out, ' ');
	} else {
		for (int i = 0; writer->has_text && i < writer->breaks; i++)
			g_string_append_c(writer->out, '\n');
		for (int i = 0; i < MIN(writer->quote_depth, MAX_QUOTE_MARKS);
		     i++)
			g_string_append(writer->out, "> ");
	}
	writer->has_text = TRUE;
	writer->has_space = FALSE;
	writer->breaks = 0;
}

static void
on_text(void *context, const xmlChar *characters, int size)
{
	Writer *writer = html_data(context);
	Span text = { (const char *)characters, size };

	while (text.size && !writer->hidden_depth) {
		char byte = text.data[0];

		if (span_take(&text, NO_BREAK_SPACE)) {
			write_owed(writer);
			g_string_append_c(writer->out, ' ');
			continue;
		}
		if (byte == '\n' && writer->pre_depth) {
			writer->breaks++;
		} else if (byte == '\r' ||
			   (g_ascii_isspace(byte) && !writer->pre_depth)) {
			writer->has_space = TRUE;
		} else {
			write_owed(writer);
			g_string_append_c(writer->out, byte);
		}
		text = span_from(text, 1);
	}
}

/* "step" is 1 at an element's start and -1 at its end. */
static void
on_tag(Writer *writer, const xmlChar *element, int step)
{
	static const char *const hidden[] = { "style", "script", "title", "xml",
					      NULL };
	static const char *const paragraphs[] = {
		"p",  "blockquote", "pre", "h1", "h2", "h3",	"h4",
		"h5", "h6",	    "ul",  "ol", "hr", "table", NULL
	};
	static const char *const lines[] = {
		"div", "li", "tr", "dt", "dd", "section", "article", NULL
	};
	Span name = span_of((const char *)element);

	if (span_is_any_nocase(name, hidden))
		writer->hidden_depth += step;
	else if (span_is_any_nocase(name, paragraphs))
		writer->breaks = MAX(writer->breaks, 2);
	else if (span_is_any_nocase(name, lines))
		writer->breaks = MAX(writer->breaks, 1);
	else if (span_is(name, "td") || span_is(name, "th"))
		writer->has_space = TRUE;
	else if (span_is(name, "br") && step > 0)
		writer->breaks++;
	if (span_is(name, "blockquote"))
		writer->quote_depth += step;
	if (span_is(name, "pre"))
		writer->pre_depth += step;
}

static void
on_start(void *context, const xmlChar *name,
	 const xmlChar **attributes G_GNUC_UNUSED)
{
	htmlParserCtxt *parser = context;

	on_tag(html_data(context), name, 1);
	if (parser->nameNr > MAX_OPEN_ELEMENTS)
		xmlStopParser(parser);
}

static void
on_end(void *context, const xmlChar *name)
{
	on_tag(html_data(context), name, -1);
}

/* A "<" that opens no tag is text to a browser, but libxml2 may drop it. */
static GString *
escape_stray_brackets(Span html)
{
	GString *escaped = g_string_sized_new(html.size);

	for (gsize i = 0; i < html.size; i++) {
		char next = span_at(html, i + 1);

		if (html.data[i] == '<' && !g_ascii_isalpha(next) &&
		    !byte_in(next, "/!?"))
			g_string_append(escaped, "&lt;");
		else
			g_string_append_c(escaped, html.data[i]);
	}
	return escaped;
}

void *
html_data(void *context)
{
	return ((htmlParserCtxt *)context)->_private;
}

gboolean
html_walk(Span html, const htmlSAXHandler *handler, void *data)
{
	static gsize started;
	g_autoptr(GString) source = escape_stray_brackets(html);

	if (g_once_init_enter(&started)) {
		xmlInitParser();
		g_once_init_leave(&started, 1);
	}

	htmlParserCtxt *parser = htmlNewParserCtxt();

	*parser->sax = *handler;
	parser->_private = data;
	htmlCtxtReadMemory(parser, source->str, (int)source->len, NULL, "UTF-8",
			   HTML_PARSE_RECOVER | HTML_PARSE_NOERROR |
				   HTML_PARSE_NOWARNING | HTML_PARSE_NONET |
				   HTML_PARSE_IGNORE_ENC);
	gboolean is_whole = !parser->disableSAX;

	htmlFreeParserCtxt(parser);
	return is_whole;
}

gboolean
html_append_text(GString *out, Span html)
{
	static const htmlSAXHandler handler = { .startElement = on_start,
						.endElement = on_end,
						.characters = on_text,
						.ignorableWhitespace =
							on_text };
	g_autoptr(GString) text = g_string_new(NULL);
	Writer writer = { .out = text };
	gboolean is_whole = html_walk(html, &handler, &writer);

	utf8_append_repaired(out, text->str, text->len);
	if (writer.has_text)
		g_string_append_c(out, '\n');
	return is_whole;
}

char *
html_declared_charset(Span html)
{
	Span head = span_head(html, 2048);
	const char *found = span_find(head, "charset=");
	gsize size = 0;

	if (!found)
		return NULL;

	Span name = span_between(found + strlen("charset="), span_end(head));

	span_take(&name, "\"");
	while (g_ascii_isalnum(span_at(name, size)) ||
	       byte_in(span_at(name, size), "-_"))
		size++;
	return span_dup(span_head(name, size));
}
