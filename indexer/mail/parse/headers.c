/*
 * indexer/mail/parse/headers.c - the header of a message or of a MIME part
 */
#include "indexer/mail/parse/headers.h"

#include "common/text/utf8.h"
#include "indexer/mail/parse/charset.h"
#include "indexer/mail/parse/transfer.h"

#define NAME(text)                                                             \
	{                                                                      \
		text, sizeof(text) - 1                                         \
	}

static const Span names[FIELD_COUNT] = {
	[FIELD_ARCHIVED_AT] = NAME("archived-at"),
	[FIELD_CC] = NAME("cc"),
	[FIELD_CONTENT_DISPOSITION] = NAME("content-disposition"),
	[FIELD_CONTENT_LENGTH] = NAME("content-length"),
	[FIELD_CONTENT_TYPE] = NAME("content-type"),
	[FIELD_DATE] = NAME("date"),
	[FIELD_FROM] = NAME("from"),
	[FIELD_IN_REPLY_TO] = NAME("in-reply-to"),
	[FIELD_LIST_ID] = NAME("list-id"),
	[FIELD_LIST_POST] = NAME("list-post"),
	[FIELD_MESSAGE_ID] = NAME("message-id"),
	[FIELD_ORIGINAL_FROM] = NAME("x-original-from"),
	[FIELD_RECEIVED] = NAME("received"),
	[FIELD_REFERENCES] = NAME("references"),
	[FIELD_REPLY_TO] = NAME("reply-to"),
	[FIELD_SENDER] = NAME("sender"),
	[FIELD_SUBJECT] = NAME("subject"),
	[FIELD_TO] = NAME("to"),
	[FIELD_TRANSFER_ENCODING] = NAME("content-transfer-encoding"),
};

static gboolean
is_blank(char byte)
{
	return byte == ' ' || byte == '\t';
}

/* Whether the line begins a field; if so, its name and what follows. */
static gboolean
split_field(Span line, Span *name, Span *value)
{
	gsize size = 0;

	while (size < line.size && g_ascii_isgraph(line.data[size]) &&
	       line.data[size] != ':')
		size++;
	*name = span_head(line, size);
	while (is_blank(span_at(line, size)))
		size++;
	*value = span_from(line, size + 1);
	return name->size && span_at(line, size) == ':';
}

/* Whether a line that is no field was only badly folded: fields follow. */
static gboolean
header_resumes(Span rest)
{
	Span name, value;

	for (int i = 0; i < 4; i++) {
		Span line = span_take_line(&rest);

		if (!line.size)
			return FALSE;
		if (split_field(line, &name, &value))
			return TRUE;
	}
	return FALSE;
}

static void
keep_field(Headers *headers, Span name, Span value)
{
	for (int i = 0; i < FIELD_COUNT; i++)
		if (names[i].size == name.size && !headers->fields[i].size &&
		    span_starts_nocase(name, names[i].data))
			headers->fields[i] = span_trim(value);
}

Headers
headers_of_part(Span part)
{
	Headers headers = { .body = part };
	Span name = { 0 }, value = { 0 };

	while (headers.body.size) {
		Span rest = headers.body, next_name, next_value;
		Span line = span_take_line(&rest);

		if (!line.size) {
			headers.body = rest;
			break;
		}
		if (split_field(line, &next_name, &next_value)) {
			keep_field(&headers, name, value);
			name = next_name;
			value = next_value;
		} else if (name.size && !span_starts(line, "From ") &&
			   (is_blank(line.data[0]) || header_resumes(rest))) {
			/* Some delivery agents leave their separator here. */
			if (!span_starts(line, ">From "))
				value.size = span_end(line) - value.data;
		} else {
			break;
		}
		headers.body = rest;
	}
	keep_field(&headers, name, value);
	return headers;
}

Headers
headers_of_message(Span message)
{
	span_take(&message, UTF8_BOM);
	message = span_trim_start(message);
	if (span_starts(message, "From ") && !span_starts(message, "From :"))
		span_take_line(&message);
	while (span_starts(message, ">From "))
		span_take_line(&message);
	return headers_of_part(message);
}

int
headers_count_essential(const Headers *headers)
{
	static const Field essential[] = { FIELD_FROM, FIELD_DATE,
					   FIELD_SUBJECT, FIELD_MESSAGE_ID,
					   FIELD_RECEIVED };
	int count = 0;

	for (gsize i = 0; i < G_N_ELEMENTS(essential); i++)
		count += headers->fields[essential[i]].size > 0;
	return count;
}

/* =?charset?encoding?text?= */
typedef struct {
	Span before, charset, text;
	gboolean is_base64;
} EncodedWord;

/* Takes off "value" all up to the end of its next encoded word. */
static gboolean
take_encoded_word(Span *value, EncodedWord *word)
{
	Span rest = *value;
	const char *start;

	while ((start = span_find(rest, "=?"))) {
		rest = span_between(start + 2, span_end(rest));

		const char *mark = span_find(span_head(rest, 64), "?");

		if (!mark)
			continue;

		Span tail = span_between(mark, span_end(rest));

		if (!byte_in(span_at(tail, 1), "BbQq") ||
		    span_at(tail, 2) != '?')
			continue;

		const char *end = span_find(span_from(tail, 3), "?=");

		/* A mailer that cuts a long subject leaves a word open. */
		if (!end)
			end = span_end(tail);
		*word = (EncodedWord){ span_between(value->data, start),
				       span_between(rest.data, mark),
				       span_between(mark + 3, end),
				       byte_in(mark[1], "Bb") };
		*value = span_from(span_between(end, span_end(tail)), 2);
		return TRUE;
	}
	return FALSE;
}

static void
append_word_bytes(GString *out, const EncodedWord *word)
{
	Span text = word->text;

	if (word->is_base64) {
		base64_append(out, text);
		return;
	}
	for (gsize i = 0; i < text.size; i++) {
		int high = g_ascii_xdigit_value(span_at(text, i + 1));
		int low = g_ascii_xdigit_value(span_at(text, i + 2));

		if (text.data[i] == '=' && high >= 0 && low >= 0) {
			g_string_append_c(out, (char)(high << 4 | low));
			i += 2;
		} else {
			g_string_append_c(
				out, text.data[i] == '_' ? ' ' : text.data[i]);
		}
	}
}

static void
flush_words(GString *out, GString *bytes, const char *charset)
{
	charset_append(out, span_of_string(bytes), charset);
	g_string_truncate(bytes, 0);
}

static void
collapse_space(GString *text)
{
	char *out = text->str;

	for (const char *in = text->str; *in; in++) {
		if ((guchar)*in > ' ' && *in != '\x7f')
			*out++ = *in;
		else if (out > text->str && out[-1] != ' ')
			*out++ = ' ';
	}
	if (out > text->str && out[-1] == ' ')
		out--;
	g_string_truncate(text, out - text->str);
}

char *
header_text(Span value, const char *label)
{
	GString *text = g_string_sized_new(value.size);
	g_autoptr(GString) bytes = g_string_new(NULL);
	g_autofree char *charset = NULL;
	EncodedWord word;

	/* Neighbours are converted together: a character may span two. */
	while (take_encoded_word(&value, &word)) {
		gboolean is_next = charset && !span_trim(word.before).size;

		if (!is_next || !span_is_nocase(word.charset, charset)) {
			flush_words(text, bytes, charset);
			g_free(charset);
			charset = span_dup(word.charset);
		}
		if (!is_next)
			charset_append(text, word.before, label);
		append_word_bytes(bytes, &word);
	}
	flush_words(text, bytes, charset);
	charset_append(text, value, label);
	collapse_space(text);
	return g_string_free(text, FALSE);
}
