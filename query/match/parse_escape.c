/*
 * query/match/parse_escape.c - escapes and brackets
 *
 * They are those of ripgrep's syntax, and of the part of Perl's that agrees.
 */
#include "query/match/parser.h"

#define NOT_A_CHAR ((gunichar)-1)

static gunichar
parse_hex(Parser *parser, gsize digits)
{
	gboolean braced = parser_accept(parser, "{");
	gsize found = strspn(parser->at, "0123456789abcdefABCDEF");
	gunichar c = 0;

	if (braced)
		digits = found;
	if (digits == 0 || digits > MIN(found, 8))
		return NOT_A_CHAR;
	while (digits-- > 0)
		c = c * 16 + g_ascii_xdigit_value(*parser->at++);
	if ((braced && !parser_accept(parser, "}")) || !g_unichar_validate(c))
		return NOT_A_CHAR;

	/* Under (?-u) ripgrep means a byte by it, which we cannot match. */
	return parser->flags.ascii && c > LAST_ASCII ? NOT_A_CHAR : c;
}

/* An escape that stands for one character. */
static gunichar
parse_char_escape(Parser *parser)
{
	static const char letters[] = "afnrtv", controls[] = "\a\f\n\r\t\v";
	gboolean perl = parser->syntax == SYNTAX_GREP_PERL;
	char c = *parser->at;

	if (!c || (guchar)c > LAST_ASCII || (perl && strchr("uUv", c)))
		return NOT_A_CHAR;
	parser->at++;
	if (strchr(letters, c))
		return controls[strchr(letters, c) - letters];
	if (strchr("xuU", c))
		return parse_hex(parser, c == 'x' ? 2 : c == 'u' ? 4 : 8);
	return g_ascii_isalnum(c) ? NOT_A_CHAR : (gunichar)c;
}

static Node *
parse_property(Parser *parser)
{
	gboolean negated = *parser->at++ == 'P';
	g_autofree char *name = NULL;

	if (parser_accept(parser, "{"))
		name = parser_take_until(parser, "}");
	else if (g_ascii_isalpha(*parser->at))
		name = g_strndup(parser->at++, 1);

	Node *node = parser_node(parser, NODE_CHAR, NULL);

	if (!name || parser->syntax == SYNTAX_GREP_PERL ||
	    !unicode_property(&node->set, name, parser->flags.ignore_case))
		return parser_fail(parser, "a \\p names no Unicode property");
	if (negated)
		charset_negate(&node->set);
	return node;
}

static gboolean
at_set_escape(const char *at)
{
	return *at && strchr("dDsSwWpP", *at);
}

static Node *
parse_set_escape(Parser *parser)
{
	if (g_ascii_tolower(*parser->at) == 'p')
		return parse_property(parser);
	return parser_shorthand(parser, *parser->at++);
}

static Node *
parse_named_backref(Parser *parser)
{
	g_autofree char *name = parser_take_until(parser, ">");

	for (guint i = 0; name && i < parser->names->len; i++)
		if (g_strcmp0(g_ptr_array_index(parser->names, i), name) == 0)
			return parser_backref(parser, i + 1);
	return parser_fail(parser, "a back-reference names no group");
}

static void *
fail_escape(Parser *parser)
{
	return parser_fail(parser, "a backslash starts no known escape");
}

Node *
parse_escape(Parser *parser)
{
	static const struct {
		const char *text;
		Assertion assertion;
		gboolean in_perl;
	} assertions[] = {
		{ "b{start}", AT_WORD_START, FALSE },
		{ "b{end}", AT_WORD_END, FALSE },
		{ "b{start-half}", AT_NO_WORD_BEFORE, FALSE },
		{ "b{end-half}", AT_NO_WORD_AFTER, FALSE },
		{ "b", AT_WORD_EDGE, TRUE },
		{ "B", AT_NO_WORD_EDGE, TRUE },
		{ "A", AT_LINE_START, TRUE },
		{ "z", AT_LINE_END, TRUE },
		{ "<", AT_WORD_START, FALSE },
		{ ">", AT_WORD_END, FALSE },
		{ "m", AT_WORD_START, FALSE },
		{ "M", AT_WORD_END, FALSE },
		{ "y", AT_WORD_EDGE, FALSE },
		{ "Y", AT_NO_WORD_EDGE, FALSE },
	};
	gboolean perl = parser->syntax == SYNTAX_GREP_PERL;

	for (gsize i = 0; i < G_N_ELEMENTS(assertions); i++)
		if ((!perl || assertions[i].in_perl) &&
		    parser_accept(parser, assertions[i].text))
			return parser_assertion(parser,
						assertions[i].assertion);
	if (at_set_escape(parser->at))
		return parse_set_escape(parser);
	if (*parser->at >= '1' && *parser->at <= '9')
		return parser_backref(parser, parser_take_number(parser));
	if (parser_accept(parser, "k<"))
		return parse_named_backref(parser);

	/* \K moves a match's start: matches nothing, yet takes PCRE2. */
	if (perl && parser_accept(parser, "K"))
		return parser_node(parser, NODE_ATOMIC,
				   parser_node(parser, NODE_SEQUENCE, NULL));

	gunichar c = parse_char_escape(parser);

	return c == NOT_A_CHAR ? fail_escape(parser) :
				 parser_literal(parser, c);
}

/* "[:alpha:]", or NULL, not moving, if something else comes. */
static Node *
parse_named_class(Parser *parser)
{
	const char *start = parser->at;

	if (!parser_accept(parser, "[:"))
		return NULL;

	gboolean negated = parser_accept(parser, "^");
	g_autofree char *name = parser_take_until(parser, ":]");
	Node *node = parser_node(parser, NODE_CHAR, NULL);

	if (!name || !unicode_class(&node->set, name, ALPHABET_ASCII)) {
		parser->at = start;
		return NULL;
	}

	/* To Perl, a class of either case is still only ASCII. */
	CaseFold fold = parser_fold(parser);

	if (fold != FOLD_NONE && parser->syntax == SYNTAX_GREP_PERL)
		fold = FOLD_ASCII;
	charset_fold(&node->set, fold);
	if (negated)
		charset_negate(&node->set);
	return node;
}

static gunichar
parse_bracket_char(Parser *parser)
{
	return parser_accept(parser, "\\") ? parse_char_escape(parser) :
					     parser_take_char(parser);
}

static Node *
parse_range(Parser *parser)
{
	gunichar first = parse_bracket_char(parser), last = first;
	const char *at = parser->at;

	if (at[0] == '-' && at[1] && at[1] != ']' && at[1] != '-') {
		parser->at++;
		last = parse_bracket_char(parser);
	}
	if (first == NOT_A_CHAR || last == NOT_A_CHAR)
		return fail_escape(parser);
	if (last < first)
		return parser_fail(parser, "a range in [] runs backwards");

	Node *node = parser_node(parser, NODE_CHAR, NULL);

	charset_add_range(&node->set, first, last);
	charset_fold(&node->set, parser_fold(parser));
	return node;
}

static Node *
parse_bracket_item(Parser *parser)
{
	gboolean perl = parser->syntax == SYNTAX_GREP_PERL;

	if (*parser->at == '[') {
		Node *named = parse_named_class(parser);

		if (perl && !named)
			return parser_fail(parser, "Perl does not nest []");
		if (named)
			return named;
		parser->at++;
		return parse_bracket(parser);
	}
	if (*parser->at == '\\' && at_set_escape(parser->at + 1)) {
		parser->at++;
		return parse_set_escape(parser);
	}
	return parse_range(parser);
}

/* The sign of "&&", "--" or "~~", or 0. */
static char
set_operator(const Parser *parser)
{
	const char *at = parser->at;

	return *at && strchr("&-~", *at) && at[1] == *at ? *at : 0;
}

/* Adds items to "set" until the bracket ends or an operator comes. */
static gboolean
parse_union(Parser *parser, CharSet *set, gboolean opening)
{
	for (;; opening = FALSE) {
		parser_skip_blanks(parser);
		if (!*parser->at) {
			parser_fail(parser, "a [ is never closed");
			return FALSE;
		}
		if (parser->syntax == SYNTAX_GREP_PERL &&
		    (set_operator(parser) || (opening && parser->at[1] == '-' &&
					      parser->at[2] == '-'))) {
			parser_fail(parser, "Perl has no operators in []");
			return FALSE;
		}
		if (!opening && (*parser->at == ']' || set_operator(parser)))
			return TRUE;

		Node *item = parse_bracket_item(parser);

		if (!item)
			return FALSE;
		charset_unite(set, &item->set);
	}
}

static void
apply_operator(CharSet *set, char sign, CharSet *operand)
{
	if (sign == '~') {
		g_auto(CharSet) both = { 0 };

		charset_unite(&both, set);
		charset_intersect(&both, operand);
		charset_unite(set, operand);
		apply_operator(set, '-', &both);
		return;
	}
	if (sign == '-')
		charset_negate(operand);
	charset_intersect(set, operand);
}

Node *
parse_bracket(Parser *parser)
{
	/* Each "~~" doubles the length of a set's expression. */
	const gsize max_expression = 16384;
	gboolean negated = parser_accept(parser, "^");
	Node *node = parser_node(parser, NODE_CHAR, NULL);

	if (!parser_descend(parser) || !parse_union(parser, &node->set, TRUE))
		return NULL;
	for (char sign; (sign = set_operator(parser));) {
		g_auto(CharSet) operand = { 0 };

		parser->at += 2;
		if (!parse_union(parser, &operand, FALSE))
			return NULL;
		apply_operator(&node->set, sign, &operand);
		if (node->set.expression &&
		    strlen(node->set.expression) > max_expression)
			return parser_fail(parser, "a [] is too intricate");
	}
	parser->at++;
	parser->depth--;
	if (negated)
		charset_negate(&node->set);
	return node;
}
