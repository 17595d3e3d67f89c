/*
 * common/patch/equal.c - whether two lines of code are the same
 *
 * An address is whatever redaction takes for one, so both lines are redacted.
 */
#include "common/patch/equal.h"

#include <xxhash.h>

#include "common/mail/redact.h"
#include "common/patch/patch.h"

/* NULL if that would leave it as it is, as it does nearly always. */
static char *
redacted(Span line)
{
	static const char *const no_urls[] = { NULL };

	if (!redact_may_change(line))
		return NULL;
	return redact_string(no_urls, span_dup(line));
}

static void
append_nonblank(GString *out, Span line)
{
	gsize size = out->len;

	g_string_set_size(out, size + line.size);
	for (gsize i = 0; i < line.size; i++) {
		if (line.data[i] == NO_BREAK_SPACE[0] &&
		    span_at(line, i + 1) == NO_BREAK_SPACE[1])
			i++;
		else if (!g_ascii_isspace(line.data[i]))
			out->str[size++] = line.data[i];
	}
	g_string_truncate(out, size);
}

void
patch_line_squeeze(GString *out, Span line)
{
	g_autofree char *text = redacted(line);

	append_nonblank(out, text ? span_of(text) : line);
}

guint64
patch_line_hash(Span line)
{
	g_autoptr(GString) squeezed = g_string_sized_new(line.size);

	patch_line_squeeze(squeezed, line);
	return XXH3_64bits(squeezed->str, squeezed->len);
}

static gboolean
same_bytes(Span one, Span other)
{
	return one.size == other.size &&
	       (!one.size || memcmp(one.data, other.data, one.size) == 0);
}

static gboolean
same_nonblank(Span one, Span other)
{
	g_autoptr(GString) a = g_string_sized_new(one.size);
	g_autoptr(GString) b = g_string_sized_new(other.size);

	append_nonblank(a, one);
	append_nonblank(b, other);
	return g_string_equal(a, b);
}

/* This is asked of every line of a file, and memmem() is slow to start. */
static gboolean
has_redaction(Span line)
{
	return line.size && memchr(line.data, REDACTED[0], line.size) &&
	       span_find(line, REDACTED);
}

static gboolean
same_but_for_addresses(Span one, Span other, gboolean (*same)(Span, Span))
{
	if (same(one, other))
		return TRUE;
	if (!has_redaction(one) && !has_redaction(other))
		return FALSE;

	g_autofree char *a = redacted(one), *b = redacted(other);

	return same(a ? span_of(a) : one, b ? span_of(b) : other);
}

gboolean
patch_lines_equal(Span one, Span other)
{
	one.size -= span_last(one) == '\r';
	other.size -= span_last(other) == '\r';
	return same_but_for_addresses(one, other, same_bytes);
}

gboolean
patch_line_is_plain(Span line)
{
	return !has_redaction(line) && !redact_may_change(line);
}

gboolean
patch_lines_alike(Span one, Span other)
{
	return same_but_for_addresses(one, other, same_nonblank);
}
