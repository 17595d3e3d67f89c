/*
 * common/text/lines.h - a text, cut into lines
 */
#pragma once

#include "common/span.h"

/* Borrows the text, which is under 4 GiB. Zeroed, it is an empty one. */
typedef struct {
	const char *text;
	gsize size;
	guint32 count;
	guint32 *starts; /* one more than "count", unless that is 0 */
} Lines;

void lines_init(Lines *lines, const char *text, gsize size);
void lines_clear(Lines *lines);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lines, lines_clear)

/* Lines count from 0. */
static inline const char *
lines_at(const Lines *lines, guint32 index)
{
	return lines->text + lines->starts[index];
}

/* With the newline, which only the last line can lack. */
static inline guint32
lines_size(const Lines *lines, guint32 index)
{
	return lines->starts[index + 1] - lines->starts[index];
}

/* Without it. */
static inline guint32
lines_length(const Lines *lines, guint32 index)
{
	return lines_size(lines, index) -
	       (lines->text[lines->starts[index + 1] - 1] == '\n');
}

static inline Span
lines_span(const Lines *lines, guint32 index)
{
	return (Span){ lines_at(lines, index), lines_length(lines, index) };
}
