/*
 * tests/fuzz/fuzz.h - what a fuzz target is
 *
 * A file of targets/ gives any bytes to one parser, and aborts if the result
 * breaks a promise of that parser's header. Linked with libfuzzer.c it searches
 * for such bytes; linked with replay.c it tries the files of inputs/.
 */
#pragma once

#include "common/span.h"

/* Each target defines this. No NUL follows the input. */
void fuzz_target(Span input);

/* Takes off what comes before "mark", and the mark; all if there is none. */
static inline Span
take_until(Span *input, const char *mark)
{
	const char *found = span_find(*input, mark);
	Span part = found ? span_between(input->data, found) : *input;

	*input = span_from(*input, part.size + strlen(mark));
	return part;
}

/* Whether PostgreSQL would accept it as text. */
static inline gboolean
is_storable(Span text)
{
	return g_utf8_validate_len(text.data, text.size, NULL);
}

static inline gboolean
is_storable_or_null(const char *text)
{
	return !text || is_storable(span_of(text));
}
