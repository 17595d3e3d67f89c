/*
 * indexer/mail/parse/transfer.c - base64, quoted-printable and uuencode
 */
#include "indexer/mail/parse/transfer.h"

#include <gmime/gmime.h>

void
base64_append(GString *out, Span text)
{
	gsize end = out->len;
	int state = 0;
	guint save = 0;

	g_string_set_size(out, end + text.size / 4 * 3 + 6);
	if (text.size)
		end += g_base64_decode_step(text.data, text.size,
					    (guchar *)out->str + end, &state,
					    &save);

	/* GLib counts the digits of an open group, negated after a "=". */
	if (ABS(state) >= 2)
		end += g_base64_decode_step("==", 4 - ABS(state),
					    (guchar *)out->str + end, &state,
					    &save);
	g_string_truncate(out, end);
}

static gboolean
is_base64_line(Span line)
{
	for (gsize i = 0; i < line.size; i++)
		if (!g_ascii_isalnum(line.data[i]) &&
		    !byte_in(line.data[i], "+/="))
			return FALSE;
	return TRUE;
}

/* Lists add a plain footer below, and gateways decode but keep the label. */
static void
decode_base64(Span body, GString *out)
{
	Span plain = body;

	for (Span rest = body; rest.size; plain = rest) {
		Span line = span_trim(span_take_line(&rest));

		if (!is_base64_line(line) &&
		    (span_find(line, " ") || line.size < 60 ||
		     byte_in(line.data[0], "_-")))
			break;
	}
	base64_append(out, span_between(body.data, plain.data));
	if (out->len && plain.size && !memchr(out->str, '\0', out->len))
		g_string_append_c(out, '\n');
	g_string_append_len(out, plain.data, (gssize)plain.size);
}

static void
decode_with_gmime(GMimeContentEncoding encoding, Span body, GString *out)
{
	GMimeEncoding decoder;

	g_mime_encoding_init_decode(&decoder, encoding);
	g_string_set_size(out,
			  g_mime_encoding_outlen(&decoder, body.size) + 64);
	g_string_truncate(out, g_mime_encoding_flush(&decoder, body.data,
						     body.size, out->str));
}

/* A soft break is "=" and the line's end, though relays add spaces between. */
static void
decode_quoted(Span body, GString *out)
{
	g_autoptr(GString) joined = g_string_sized_new(body.size);

	while (body.size) {
		const char *start = body.data;
		Span line = span_trim_end(span_take_line(&body));

		g_string_append_len(joined, start,
				    span_last(line) == '=' ?
					    (gssize)line.size - 1 :
					    body.data - start);
	}
	decode_with_gmime(GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE,
			  span_of_string(joined), out);
}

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
decode_uuencoded(Span body, GString *out)
{
	g_autoptr(GString) lines = g_string_sized_new(body.size);
	Span name;

	while (body.size && !parse_begin(span_take_line(&body), &name))
		continue;
	while (body.size) {
		Span line = span_take_line(&body);
		gsize bytes = (span_at(line, 0) - ' ') & 63;
		gsize width = 1 + (bytes + 2) / 3 * 4;

		if (span_is(line, "end"))
			break;
		if (!line.size)
			continue;

		/* Mailers trim the spaces that stand for zeros. */
		for (gsize i = 0; i < width; i++)
			g_string_append_c(lines,
					  i < line.size ? line.data[i] : '`');
		g_string_append_c(lines, '\n');
	}
	decode_with_gmime(GMIME_CONTENT_ENCODING_UUENCODE,
			  span_of_string(lines), out);
}

Span
transfer_decode(Span encoding, Span body, GString *buffer)
{
	span_take(&encoding, "\"");
	if (!span_take(&encoding, "x-"))
		span_take(&encoding, "X-");
	if (span_starts_nocase(encoding, "base64"))
		decode_base64(body, buffer);
	else if (span_starts_nocase(encoding, "quoted"))
		decode_quoted(body, buffer);
	else if (span_starts_nocase(encoding, "uue"))
		decode_uuencoded(body, buffer);
	else
		return body;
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

	if (!span_find(text, "\nend"))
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
