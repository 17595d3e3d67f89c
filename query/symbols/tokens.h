/*
 * query/symbols/tokens.h - source text, cut into tokens
 *
 * Any bytes will do, such as one line of a file or code that does not compile.
 * Tokens are in order, are never empty and do not overlap. Between them lie
 * only white space, byte order marks and backslashes that continue lines. No
 * I/O and no state, so any thread may call it.
 */
#pragma once

#include <stdbool.h>

#include "query/symbols/language.h"

typedef enum {
	TOKEN_NAME, /* a keyword too; in Perl and shell, "$name" is one */
	TOKEN_NUMBER,
	TOKEN_STRING, /* also a character, a pattern or a here-document */
	TOKEN_COMMENT,
	TOKEN_PUNCTUATION, /* an operator such as "->" or "<<=" is one */
} TokenKind;

typedef struct {
	guint32 offset, size;
	guint32 line;	       /* of its first byte, from 0 */
	guint8 kind;	       /* a TokenKind */
	char mark;	       /* punctuation of one byte; otherwise NUL */
	bool starts_line : 1;  /* no token is before it on its line */
	bool is_indented : 1;  /* its line begins with white space */
	bool in_directive : 1; /* of C's preprocessor, from the "#" on */
	bool starts_directive : 1;
} Token;

/*
 * Returns an array of Token. The text is under 4 GiB. One of LANGUAGE_UNKNOWN
 * is read as C, except that a comment ends with its line at the latest.
 */
GArray *tokenize(Span text, Language language);

/* As is_name_byte(), with the bytes of letters outside ASCII. */
static inline gboolean
continues_name(char byte)
{
	return is_name_byte(byte) || (guchar)byte >= 0x80;
}

static inline gsize
identifier_size(Span text)
{
	gsize size = 0;

	while (size < text.size && continues_name(text.data[size]))
		size++;
	return size;
}

static inline Span
token_text(Span text, const Token *token)
{
	return (Span){ text.data + token->offset, token->size };
}

static inline guint32
token_end(const Token *token)
{
	return token->offset + token->size;
}
