/*
 * common/mail/raw.c - a message as it came, and the fields of its header
 */
#include "common/mail/raw.h"

#include <zstd.h>

#include "common/text/utf8.h"

GBytes *
raw_unpack(const PGresult *rows, int row, int column)
{
	gsize size = 0;
	const guint8 *packed = db_get_bytes(rows, row, column, &size);

	if (!packed)
		return NULL;

	guint64 length = ZSTD_getFrameContentSize(packed, size);
	g_autofree char *raw =
		length < G_MAXINT ? g_try_malloc0(length + 1) : NULL;

	if (!raw || ZSTD_decompress(raw, length, packed, size) != length)
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&raw), length);
}

Span
raw_skip_envelope(Span message)
{
	span_take(&message, UTF8_BOM);
	message = span_trim_start(message);
	if (span_starts(message, "From ") && !span_starts(message, "From :"))
		span_take_line(&message);
	while (span_starts(message, ">From "))
		span_take_line(&message);
	return message;
}

gboolean
raw_needs_escape(Span line)
{
	while (span_take(&line, ">"))
		continue;
	return span_starts(line, "From ");
}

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

/* Whether a line, which "rest" follows, belongs to the field above it. */
static gboolean
continues_field(Span line, Span rest)
{
	Span name, value;

	return is_blank(span_at(line, 0)) ||
	       (line.size && !split_field(line, &name, &value) &&
		!span_starts(line, "From ") && header_resumes(rest));
}

gboolean
raw_take_field(Span *text, Span *name, Span *value)
{
	Span rest = *text, line = span_take_line(&rest);

	if (!line.size)
		*text = rest;
	if (!split_field(line, name, value))
		return FALSE;
	for (;;) {
		*text = rest;
		line = span_take_line(&rest);
		if (!continues_field(line, rest))
			return TRUE;

		/* Some delivery agents leave their separator here. */
		if (!span_starts(line, ">From "))
			value->size = span_end(line) - value->data;
	}
}

Span
raw_field(Span message, const char *name)
{
	Span rest = raw_skip_envelope(message);

	for (Span own, value; raw_take_field(&rest, &own, &value);)
		if (span_is_nocase(own, name))
			return span_trim(value);
	return span_of("");
}

char *
raw_unfold(Span value)
{
	GString *line = g_string_sized_new(value.size);

	while (value.size) {
		Span piece = span_trim(span_take_line(&value));

		if (line->len && piece.size)
			g_string_append_c(line, ' ');
		g_string_append_len(line, piece.data, (gssize)piece.size);
	}
	return g_string_free(line, FALSE);
}
