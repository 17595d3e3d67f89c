/*
 * query/cypher/lexer.c - from text to tokens
 */
#include "query/cypher/lexer.h"

#define DIGITS "0123456789"

static const char *
skip_blanks(Compiler *c, const char *at)
{
	for (;;) {
		if (g_unichar_isspace(g_utf8_get_char(at))) {
			at = g_utf8_next_char(at);
		} else if (at[0] == '/' && at[1] == '/') {
			at = strchrnul(at, '\n');
		} else if (at[0] == '/' && at[1] == '*') {
			const char *end = strstr(at + 2, "*/");

			if (!end)
				cy_refuse(c, at, "the comment has no end");
			at = end + 2;
		} else {
			return at;
		}
	}
}

static const char *
skip_word(const char *at)
{
	while (*at == '_' || g_unichar_isalnum(g_utf8_get_char(at)))
		at = g_utf8_next_char(at);
	return at;
}

/* Reads \uXXXX or \UXXXXXXXX, or returns 0 and reads nothing. */
static gunichar
read_code_point(const char **at)
{
	const char *p = *at;
	gunichar code = 0;

	if (p[0] != '\\' || g_ascii_tolower(p[1]) != 'u')
		return 0;
	const char *digits = p + 2;
	int count = p[1] == 'u' ? 4 : 8;
	for (p = digits; p - digits < count; p++) {
		if (!g_ascii_isxdigit(*p))
			return 0;
		code = code * 16 + g_ascii_xdigit_value(*p);
	}
	*at = p;
	return code;
}

static gunichar
read_escape(Compiler *c, const char **at)
{
	static const char letters[] = "\\'\"`/bfnrt";
	static const char meanings[] = "\\'\"`/\b\f\n\r\t";
	const char *start = *at;
	const char *letter = strchr(letters, g_ascii_tolower(start[1]));

	if (letter && *letter) {
		*at += 2;
		return meanings[letter - letters];
	}

	gunichar code = read_code_point(at);
	if (code >> 10 == 0xD800 >> 10) {
		gunichar low = read_code_point(at);

		if (low >> 10 == 0xDC00 >> 10)
			code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
	}
	if (!code || !g_unichar_validate(code))
		cy_refuse(c, start,
			  "invalid escape in a string\n"
			  "hint: Write a backslash as \\\\.");
	return code;
}

/* A string has escapes. In a name, two backticks stand for one. */
static const char *
read_quoted(Compiler *c, Token *token)
{
	char quote = *token->at, escape = quote == '`' ? '`' : '\\';
	const char *end = token->at + 1;

	while (*end != quote || (quote == '`' && end[1] == '`')) {
		if (!*end)
			cy_refuse(c, token->at, "the quote %c has no end",
				  quote);
		end += *end == escape && end[1] ? 2 : 1;
	}

	char *out = cy_alloc(c, end - token->at);
	token->kind = quote == '`' ? TOKEN_QUOTED : TOKEN_STRING;
	token->text = out;
	for (const char *at = token->at + 1; at < end;)
		if (*at != escape) {
			*out++ = *at++;
		} else if (quote == '`') {
			*out++ = '`';
			at += 2;
		} else {
			out += g_unichar_to_utf8(read_escape(c, &at), out);
		}
	return end + 1;
}

/* Letters that follow are taken too, for the parser to refuse the whole. */
static const char *
read_number(Token *token)
{
	const char *at = token->at + strspn(token->at, DIGITS);

	token->kind = TOKEN_INTEGER;
	if (at[0] == '.' && g_ascii_isdigit(at[1])) {
		token->kind = TOKEN_FLOAT;
		at += 1 + strspn(at + 1, DIGITS);
	}
	if (g_ascii_tolower(*at) == 'e') {
		token->kind = TOKEN_FLOAT;
		at += at[1] == '-' || at[1] == '+' ? 2 : 1;
	}
	return skip_word(at);
}

static const char *
read_symbol(Token *token)
{
	static const char *const pairs[] = { "<>", "<=", ">=", "!=",
					     "=~", "..", "::" };

	token->kind = TOKEN_SYMBOL;
	for (gsize i = 0; i < G_N_ELEMENTS(pairs); i++)
		if (strncmp(token->at, pairs[i], 2) == 0)
			return token->at + 2;
	return g_utf8_next_char(token->at);
}

static Token *
read_token(Compiler *c, const char *from)
{
	Token *token = cy_new(c, Token);
	const char *at = token->at = token->end = skip_blanks(c, from);

	if (!*at) {
		token->next = token;
	} else if (strchr("'\"`", *at)) {
		token->end = read_quoted(c, token);
	} else if (g_ascii_isdigit(at[*at == '.'])) {
		token->end = read_number(token);
	} else if (skip_word(at) > at) {
		token->kind = TOKEN_WORD;
		token->end = skip_word(at);
	} else {
		token->end = read_symbol(token);
	}
	if (!token->text)
		token->text = cy_copy(c, at, token->end);
	return token;
}

Parser
syntax_start(Compiler *c)
{
	Token *first = read_token(c, c->text);

	for (Token *last = first; last->kind != TOKEN_END;) {
		Token *next = read_token(c, last->end);

		last->next = next;
		last = next;
	}
	return (Parser){ .c = c, .token = first };
}

gboolean
token_is(const Token *token, const char *text)
{
	return (token->kind == TOKEN_WORD || token->kind == TOKEN_SYMBOL) &&
	       g_ascii_strcasecmp(token->text, text) == 0;
}

gboolean
token_is_name(const Token *token)
{
	return token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED;
}

const Token *
syntax_take(Parser *p)
{
	const Token *token = p->token;

	p->token = token->next;
	p->read_end = token->end;
	return token;
}

gboolean
syntax_accept(Parser *p, const char *text)
{
	return token_is(p->token, text) && syntax_take(p);
}

void
syntax_expect(Parser *p, const char *text)
{
	if (!syntax_accept(p, text))
		syntax_unexpected(p, cy_format(p->c, "\"%s\"", text));
}

const char *
syntax_name(Parser *p)
{
	if (!token_is_name(p->token))
		syntax_unexpected(p, "a name");
	if (!*p->token->text)
		cy_refuse(p->c, p->token->at, "an empty name is not supported");
	return syntax_take(p)->text;
}

void
syntax_unexpected(Parser *p, const char *expected)
{
	const Token *token = p->token;

	if (token->kind == TOKEN_END)
		cy_refuse(p->c, token->at, "expected %s, but the query ends",
			  expected);
	if (token_is(token, "$"))
		cy_refuse(p->c, token->at,
			  "parameters are not supported\n"
			  "hint: Write the value into the query.");
	if (token_is(token, "::"))
		cy_refuse(p->c, token->at,
			  "casts with :: are not supported\n"
			  "hint: Use toInteger(), toFloat() or toString().");
	cy_refuse(p->c, token->at, "expected %s, but found \"%s\"", expected,
		  cy_copy(p->c, token->at, token->end));
}
