/*
 * common/span.h - bytes borrowed from a longer text
 *
 * A span need not end in a NUL and may hold some. Case is ASCII's.
 */
#pragma once

#include <glib.h>
#include <string.h>

typedef struct {
	const char *data;
	gsize size;
} Span;

static inline Span
span_of(const char *text)
{
	return (Span){ text, strlen(text) };
}

static inline Span
span_of_string(const GString *string)
{
	return (Span){ string->str, string->len };
}

static inline Span
span_between(const char *start, const char *end)
{
	return (Span){ start, end - start };
}

static inline const char *
span_end(Span span)
{
	return span.data + span.size;
}

/* A new string, for the caller to g_free(). */
static inline char *
span_dup(Span span)
{
	return g_strndup(span.size ? span.data : "", span.size);
}

/* The byte at "index", or NUL past the end. */
static inline char
span_at(Span span, gsize index)
{
	if (index >= span.size)
		return '\0';
	return span.data[index];
}

static inline char
span_last(Span span)
{
	if (!span.size)
		return '\0';
	return span.data[span.size - 1];
}

/* All but the first "count" bytes. */
static inline Span
span_from(Span span, gsize count)
{
	count = MIN(count, span.size);
	return (Span){ span.data + count, span.size - count };
}

/* At most the first "count" bytes. */
static inline Span
span_head(Span span, gsize count)
{
	return (Span){ span.data, MIN(count, span.size) };
}

static inline gboolean
span_starts(Span span, const char *prefix)
{
	gsize size = strlen(prefix);

	return span.size >= size && memcmp(span.data, prefix, size) == 0;
}

static inline gboolean
span_starts_nocase(Span span, const char *prefix)
{
	gsize size = strlen(prefix);

	return span.size >= size &&
	       g_ascii_strncasecmp(span.data, prefix, size) == 0;
}

static inline gboolean
span_ends(Span span, const char *suffix)
{
	gsize size = strlen(suffix);

	return span.size >= size &&
	       memcmp(span_end(span) - size, suffix, size) == 0;
}

static inline gboolean
span_is(Span span, const char *text)
{
	return span.size == strlen(text) && span_starts(span, text);
}

static inline gboolean
span_is_nocase(Span span, const char *text)
{
	return span.size == strlen(text) && span_starts_nocase(span, text);
}

/* In the order of their bytes, as for sorting. */
static inline int
span_compare(Span a, Span b)
{
	int order = memcmp(a.data, b.data, MIN(a.size, b.size));

	return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* The first occurrence of "text", or NULL. */
static inline const char *
span_find(Span span, const char *text)
{
	return span.size ? memmem(span.data, span.size, text, strlen(text)) :
			   NULL;
}

/* Takes "prefix" off the front, if it is there. */
static inline gboolean
span_take(Span *span, const char *prefix)
{
	if (!span_starts(*span, prefix))
		return FALSE;
	*span = span_from(*span, strlen(prefix));
	return TRUE;
}

/* Takes the leading digits off and returns how many; "value" saturates. */
static inline gsize
span_take_number(Span *span, guint *value)
{
	guint64 number = 0;
	gsize digits = 0;

	for (; g_ascii_isdigit(span_at(*span, digits)); digits++)
		number =
			MIN(number * 10 + (span->data[digits] - '0'), G_MAXINT);
	*span = span_from(*span, digits);
	*value = (guint)number;
	return digits;
}

/* Takes the first line off, and returns it without its LF or CRLF. */
static inline Span
span_take_line(Span *span)
{
	const char *newline =
		span->size ? memchr(span->data, '\n', span->size) : NULL;
	Span line = newline ? span_between(span->data, newline) : *span;

	*span = span_from(*span, line.size + 1);
	if (span_last(line) == '\r')
		line.size--;
	return line;
}

static inline Span
span_first_line(Span span)
{
	return span_take_line(&span);
}

static inline Span
span_trim_start(Span span)
{
	while (g_ascii_isspace(span_at(span, 0)))
		span = span_from(span, 1);
	return span;
}

static inline Span
span_trim_end(Span span)
{
	while (g_ascii_isspace(span_last(span)))
		span.size--;
	return span;
}

static inline Span
span_trim(Span span)
{
	return span_trim_end(span_trim_start(span));
}

/* Takes the first word off; it is empty if only white space is left. */
static inline Span
span_take_word(Span *span)
{
	Span rest = span_trim_start(*span);
	gsize size = 0;

	while (size < rest.size && !g_ascii_isspace(rest.data[size]))
		size++;
	*span = span_from(rest, size);
	return span_head(rest, size);
}

/* Lists end with NULL. */
static inline gboolean
span_starts_any(Span span, const char *const *prefixes)
{
	for (; span.size && *prefixes; prefixes++)
		if (**prefixes == span.data[0] && span_starts(span, *prefixes))
			return TRUE;
	return FALSE;
}

static inline gboolean
span_starts_any_nocase(Span span, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (span_starts_nocase(span, *prefixes))
			return TRUE;
	return FALSE;
}

static inline gboolean
span_is_any_nocase(Span span, const char *const *words)
{
	for (; span.size && *words; words++)
		if ((**words | 0x20) == (span.data[0] | 0x20) &&
		    span_is_nocase(span, *words))
			return TRUE;
	return FALSE;
}

static inline gboolean
span_has_any(Span span, const char *const *texts)
{
	for (; *texts; texts++)
		if (span_find(span, *texts))
			return TRUE;
	return FALSE;
}

static inline gboolean
span_has_digit(Span span)
{
	for (gsize i = 0; i < span.size; i++)
		if (g_ascii_isdigit(span.data[i]))
			return TRUE;
	return FALSE;
}

/* Whether "byte" is in "set". Unlike for strchr(), NUL is in none. */
static inline gboolean
byte_in(char byte, const char *set)
{
	return byte && strchr(set, byte);
}

/* Whether a byte can be part of an identifier. */
static inline gboolean
is_name_byte(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_';
}

/* Takes an identifier off, after any white space; it may be empty. */
static inline Span
span_take_name(Span *text)
{
	Span rest = span_trim_start(*text);
	gsize size = 0;

	while (is_name_byte(span_at(rest, size)))
		size++;
	*text = span_from(rest, size);
	return span_head(rest, size);
}

/* The same after any other bytes. It is empty only if none is left. */
static inline Span
span_next_name(Span *text)
{
	while (text->size > 0 && !is_name_byte(text->data[0]))
		*text = span_from(*text, 1);
	return span_take_name(text);
}
