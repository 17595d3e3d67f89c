/*
 * query/match/parser.h - what the parsers of the syntaxes share
 *
 * A parsing function returns NULL or FALSE after parser_fail().
 */
#pragma once

#include "query/match/tree.h"

#define MAX_NESTING 250
#define MAX_REPEAT 32767

typedef struct {
	SyntaxTree *tree;
	MatchSyntax syntax;
	const char *at;
	const char *problem; /* the first one met */
	guint depth;
	guint groups_before; /* those of earlier patterns */
	GPtrArray *names;    /* of this pattern's groups; NULL for unnamed */
	guint last_backref;

	/* What "(?i)" and its like change, until their group ends. */
	struct ParserFlags {
		gboolean ignore_case, verbose, ungreedy, ascii;
	} flags;
} Parser;

Node *parse_regex(Parser *parser);
Node *parse_posix(Parser *parser);

/* In ripgrep's and Perl's syntax, after the backslash or the bracket. */
Node *parse_escape(Parser *parser);
Node *parse_bracket(Parser *parser);

void *parser_fail(Parser *parser, const char *problem);

/* Steps over "text" if it comes next. */
gboolean parser_accept(Parser *parser, const char *text);
gunichar parser_take_char(Parser *parser);

/* Reads up to "end", for g_free(); NULL, not moving, if it never comes. */
char *parser_take_until(Parser *parser, const char *end);

/* -1 where no digit comes; a number past MAX_REPEAT is MAX_REPEAT + 1. */
int parser_take_number(Parser *parser);

/* Steps over the spaces and comments that "(?x)" allows. */
void parser_skip_blanks(Parser *parser);

/* Counts a level of nesting, which the caller takes off "depth" again. */
gboolean parser_descend(Parser *parser);

Alphabet parser_alphabet(const Parser *parser);
CaseFold parser_fold(const Parser *parser);

/* The tree owns these nodes. "child" may be NULL. */
Node *parser_node(Parser *parser, NodeType type, Node *child);
Node *parser_literal(Parser *parser, gunichar c);
Node *parser_any_char(Parser *parser);
Node *parser_assertion(Parser *parser, Assertion assertion);
Node *parser_repeat(Parser *parser, Node *child, int min, int max);
Node *parser_backref(Parser *parser, guint group);

/* For \w, \d and \s, and for their opposites in upper case. */
Node *parser_shorthand(Parser *parser, char letter);

/* Gives the next group its number, and takes "name". */
void parser_open_group(Parser *parser, char *name);

/* Adds a sequence's children to a sequence, and anything else as it is. */
void node_append(Node *parent, Node *child);

/* A sequence or choice of one is that one. */
Node *node_simplify(Node *node);
