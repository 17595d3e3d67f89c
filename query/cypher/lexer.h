/*
 * query/cypher/lexer.h - Cypher's tokens, and a parser's place among them
 */
#pragma once

#include "query/cypher/compiler.h"

typedef enum {
	TOKEN_END,
	TOKEN_WORD,   /* a name or a keyword */
	TOKEN_QUOTED, /* a name in backticks */
	TOKEN_STRING,
	TOKEN_INTEGER,
	TOKEN_FLOAT,
	TOKEN_SYMBOL,
} TokenKind;

typedef struct Token Token;
struct Token {
	TokenKind kind;
	const char *text; /* without quotes and escapes */
	const char *at, *end;
	const Token *next; /* the end is followed by itself */
};

typedef struct {
	Compiler *c;
	const Token *token;   /* the next one to read */
	const char *read_end; /* of the last one that was read */
	int depth;
} Parser;

Parser syntax_start(Compiler *c);

/* Whether it is this symbol, or this keyword in any case. */
gboolean token_is(const Token *token, const char *text);
gboolean token_is_name(const Token *token);

const Token *syntax_take(Parser *p);

/* Takes the next token if token_is() holds. */
gboolean syntax_accept(Parser *p, const char *text);
void syntax_expect(Parser *p, const char *text);
const char *syntax_name(Parser *p);

/* Refuses the next token. */
G_NORETURN void syntax_unexpected(Parser *p, const char *expected);
