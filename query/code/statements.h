/*
 * query/code/statements.h - a file as statements, and those as terms
 *
 * It goes by brackets and operators alone, so it serves any language. A line of
 * a comment or of a document is "prose", and is a statement by itself. Blank
 * lines are in no statement.
 */
#pragma once

#include "common/text/lines.h"

#define NO_STATEMENT G_MAXUINT32

/*
 * A token of code, or a word or a sign within a comment or a string. In a
 * string, a run of spaces is one too.
 */
typedef struct {
	Span text;
	guint32 hash, line;
	gboolean is_text; /* of a comment or a string */
} Term;

typedef struct {
	guint32 start, end; /* its lines, from 0; "end" is past the last */
	guint32 first_token;
	gboolean is_prose;

	/* These are made at first need. */
	guint count, weight;
	guint64 words; /* a bit for each, by its hash */
	Term *terms;
	guint64 *sorted; /* each term's hash, and below it its weight */
} Statement;

/* Borrows the lines. */
typedef struct {
	const Lines *lines;
	GArray *tokens; /* of the whole file; none if it is a document */
	GArray *all;
	guint32 *of_line; /* an index, or NO_STATEMENT */
} Statements;

/* The path tells the language. */
void statements_init(Statements *statements, const Lines *lines,
		     const char *path);
void statements_clear(Statements *statements);

/* Without its terms. */
static inline const Statement *
statements_peek(const Statements *statements, guint32 index)
{
	return &g_array_index(statements->all, Statement, index);
}

/* With its terms; NULL if there is no such index. */
const Statement *statements_get(const Statements *statements, guint32 index);

/* The bytes of its lines. */
Span statement_text(const Statements *statements, const Statement *statement);

/* How much of their weight two statements share, from 0 to 100. */
guint statement_likeness(const Statement *a, const Statement *b);

/* A word says more than a sign, but a long one no more than a middling one. */
static inline guint
term_weight(const Term *term)
{
	return (guint)MIN(term->text.size, 6);
}

static inline gboolean
term_equals(const Term *a, const Term *b)
{
	return a->hash == b->hash && span_compare(a->text, b->text) == 0;
}

static inline gboolean
term_is_word(const Term *term)
{
	return is_name_byte(term->text.data[0]) ||
	       (guint8)term->text.data[0] >= 0x80;
}
