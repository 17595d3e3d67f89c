/*
 * indexer/mail/parse/transfer.c - base64, quoted-printable and uuencode
 */
#include "indexer/mail/parse/transfer.h"

static gboolean
parse_begin(Span line, Span *name)
{
	guint mode;

	if (!span_take(&line, "begin ") || span_take_number(&line, &mode) < 3 ||
	    !span_take(&line, " "))
		return FALSE;
	*name = span_trim(line);
	return name->size > 0;
}

static void
append_decoded(GString *out, GMimeEncoding *decoder, Span text)
{
	gsize start = out->len;

	g_string_set_size(out,
			  start + g_mime_encoding_outlen(decoder, text.size));
	g_string_truncate(out, start + g_mime_encoding_step(decoder, text.data,
							    text.size,
							    out->str + start));
}

/*
 * A list adds its footer in plain text, which GMime would decode to noise. It
 * also stops at the first padding, and loses the last bytes if there is none.
 */
static void
append_base64(GString *out, GMimeEncoding *decoder, Span body)
{
	for (Span rest = body; rest.size; body = rest) {
		Span line = span_trim(span_take_line(&rest));

		if (span_find(line, " ") || byte_in(span_at(line, 0), "-_"))
			break;
		append_decoded(out, decoder, line);
		if (span_last(line) == '=')
			g_mime_encoding_reset(decoder);
	}
	append_decoded(out, decoder, span_of("="));
	if (out->len && body.size)
		g_string_append_c(out, '\n');
	g_string_append_len(out, body.data, (gssize)body.size);
}

/* Relays pad lines with spaces, and then GMime misses a soft line break. */
static void
append_quoted(GString *out, GMimeEncoding *decoder, Span body)
{
	while (body.size) {
		const char *start = body.data;
		Span line = span_trim_end(span_take_line(&body));

		append_decoded(out, decoder,
			       span_last(line) == '=' ?
				       span_head(line, line.size - 1) :
				       span_between(start, body.data));
	}
}

/* Mailers trim the spaces that stand for zeros, and GMime then loses step. */
static void
append_uuencoded(GString *out, GMimeEncoding *decoder, Span body)
{
	Span name;

	while (body.size && !parse_begin(span_take_line(&body), &name))
		continue;
	while (body.size) {
		Span line = span_take_line(&body);

		if (span_is(line, "end"))
			break;
		if (!line.size)
			continue;

		gsize bytes = (line.data[0] - ' ') & 63;
		gsize width = 1 + (bytes + 2) / 3 * 4;

		append_decoded(out, decoder, span_head(line, width));
		for (gsize i = line.size; i < width; i++)
			append_decoded(out, decoder, span_of(" "));
	}
}

Span
transfer_decode(GMimeContentEncoding encoding, Span body, GString *buffer)
{
	GMimeEncoding decoder;

	g_mime_encoding_init_decode(&decoder, encoding);
	switch (encoding) {
	case GMIME_CONTENT_ENCODING_BASE64:
		append_base64(buffer, &decoder, body);
		break;
	case GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE:
		append_quoted(buffer, &decoder, body);
		break;
	case GMIME_CONTENT_ENCODING_UUENCODE:
		append_uuencoded(buffer, &decoder, body);
		break;
	default:
		return body;
	}
	return span_of_string(buffer);
}

static gboolean
is_uuencoded_line(Span line)
{
	for (gsize i = 0; i < line.size; i++)
		if (line.data[i] < ' ' || line.data[i] > '`')
			return FALSE;
	return TRUE;
}

gboolean
uuencoded_find(Span text, Span *block, Span *name)
{
	const char *start = NULL;

	if (!span_find(text, "begin "))
		return FALSE;
	while (text.size) {
		Span line = span_take_line(&text);

		if (start && span_is(line, "end")) {
			*block = span_between(start, text.data);
			return TRUE;
		}
		if (parse_begin(line, name))
			start = line.data;
		else if (start && !is_uuencoded_line(line))
			start = NULL;
	}
	return FALSE;
}
