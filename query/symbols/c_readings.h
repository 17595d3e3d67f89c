/*
 * query/symbols/c_readings.h - a C file as tokens whose brackets pair up
 *
 * The arms of an #if mostly hold whole declarations, and can be read one after
 * the other. Some hold halves, such as two headings for one body. Then the file
 * is read again for each such arm.
 */
#pragma once

#include "query/symbols/tokens.h"

/*
 * Tokens count from 1, so that 0 is none. They have no comments or directives.
 * An empty token stands at 0, and a few more from "end" on.
 */
typedef struct {
	Span text;
	Token *tokens;
	guint32 end;

	/*
	 * For an opening bracket, the token that closes it; otherwise 0. The
	 * braces of a namespace or of extern "C" close nothing.
	 */
	guint32 *closers;
} Reading;

typedef void (*ReadingFunc)(const Reading *reading, gpointer data);

/* Calls "func" at least once. "code" is of Token, without comments. */
void readings_foreach(Span text, const GArray *code, ReadingFunc func,
		      gpointer data);

static inline char
mark_at(const Reading *reading, guint32 at)
{
	return reading->tokens[at].mark;
}

static inline Span
text_at(const Reading *reading, guint32 at)
{
	return token_text(reading->text, &reading->tokens[at]);
}

static inline guint32
line_at(const Reading *reading, guint32 at)
{
	return reading->tokens[at].line;
}

static inline gboolean
is_word_at(const Reading *reading, guint32 at)
{
	return reading->tokens[at].kind == TOKEN_NAME;
}

static inline gboolean
text_is_at(const Reading *reading, guint32 at, const char *text)
{
	return span_is(text_at(reading, at), text);
}

/* From the start of one token to the end of another. */
static inline Span
text_through(const Reading *reading, guint32 first, guint32 last)
{
	return span_between(text_at(reading, first).data,
			    span_end(text_at(reading, last)));
}

/* The next token, past all that this one opens: "(...)", or C++'s "<...>". */
guint32 skip_at(const Reading *reading, guint32 at);
