/*
 * query/match/parse_posix.c - GNU grep's basic and extended syntaxes
 *
 * Problems are worded as grep's are.
 */
#include "query/match/parser.h"

#define UNMATCHED_BRACKET "Unmatched [, [^, [:, [., or [="

static Node *parse_choice(Parser *parser, gboolean in_group);

static gboolean
is_basic(const Parser *parser)
{
	return parser->syntax == SYNTAX_GREP_BASIC;
}

/* The length of an operator that takes a backslash in basic syntax, or 0. */
static gsize
at_operator(const Parser *parser, char sign)
{
	const char *at = parser->at;

	if (is_basic(parser))
		return at[0] == '\\' && at[1] == sign ? 2 : 0;
	return at[0] == sign;
}

static gboolean
accept_operator(Parser *parser, char sign)
{
	gsize length = at_operator(parser, sign);

	parser->at += length;
	return length > 0;
}

static gboolean
parse_named_class(Parser *parser, CharSet *set)
{
	g_autofree char *name = parser_take_until(parser, ":]");
	g_auto(CharSet) named = { 0 };

	if (!name) {
		parser_fail(parser, UNMATCHED_BRACKET);
		return FALSE;
	}

	gboolean cased =
		g_str_equal(name, "upper") || g_str_equal(name, "lower");

	if (g_str_equal(name, "word") ||
	    !unicode_class(&named,
			   cased && parser->flags.ignore_case ? "alpha" : name,
			   ALPHABET_POSIX)) {
		parser_fail(parser, "Invalid character class name");
		return FALSE;
	}
	charset_unite(set, &named);
	return TRUE;
}

/* A character, perhaps spelt "[.c.]" or "[=c=]"; 0 on failure. */
static gunichar
parse_bracket_char(Parser *parser)
{
	const char *end = parser_accept(parser, "[.") ? ".]" :
			  parser_accept(parser, "[=") ? "=]" :
							NULL;

	if (!*parser->at || (end && !strstr(parser->at, end))) {
		parser_fail(parser, UNMATCHED_BRACKET);
		return 0;
	}

	gunichar c = parser_take_char(parser);

	if (end && !parser_accept(parser, end)) {
		parser_fail(parser, "Invalid collation character");
		return 0;
	}
	return c;
}

static gboolean
at_range_dash(const Parser *parser)
{
	return parser->at[0] == '-' && parser->at[1] && parser->at[1] != ']';
}

static gboolean
parse_range(Parser *parser, CharSet *set)
{
	g_auto(CharSet) range = { 0 };
	gunichar first = parse_bracket_char(parser), last = first;

	if (first && at_range_dash(parser)) {
		parser->at++;
		last = parse_bracket_char(parser);
	}
	if (!last)
		return FALSE;
	if (last < first) {
		parser_fail(parser, "Invalid range end");
		return FALSE;
	}
	charset_add_range(&range, first, last);
	charset_fold(&range, parser_fold(parser));
	charset_unite(set, &range);
	return TRUE;
}

static Node *
parse_posix_bracket(Parser *parser)
{
	Node *node = parser_node(parser, NODE_CHAR, NULL);
	gboolean negated = parser_accept(parser, "^");
	const char *start = parser->at;

	do {
		if (parser->at > start && at_range_dash(parser))
			return parser_fail(parser, "Invalid range end");
		if (parser_accept(parser, "[:") ?
			    !parse_named_class(parser, &node->set) :
			    !parse_range(parser, &node->set))
			return NULL;
	} while (!parser_accept(parser, "]"));

	const char *last = parser->at - 2;

	if (*start == ':' && *last == ':' &&
	    start + strspn(start, ":") < last &&
	    !memchr(start, '-', last - start))
		return parser_fail(
			parser,
			"character class syntax is [[:space:]], not [:space:]");
	if (negated)
		charset_negate(&node->set);
	return node;
}

static Node *
parse_posix_escape(Parser *parser)
{
	static const char signs[] = "`'bB<>";
	static const Assertion assertions[] = {
		AT_LINE_START,	 AT_LINE_END,	AT_WORD_EDGE,
		AT_NO_WORD_EDGE, AT_WORD_START, AT_WORD_END,
	};
	char c = *parser->at;

	if (!c)
		return parser_fail(parser, "Trailing backslash");
	if (strchr(signs, c)) {
		parser->at++;
		return parser_assertion(parser,
					assertions[strchr(signs, c) - signs]);
	}
	if (strchr("wWsS", c))
		return parser_shorthand(parser, *parser->at++);
	if (c < '1' || c > '9')
		return parser_literal(parser, parser_take_char(parser));
	if ((guint)(c - '0') > parser->names->len)
		return parser_fail(parser, "Invalid back reference");
	return parser_backref(parser, *parser->at++ - '0');
}

static Node *
parse_group(Parser *parser)
{
	if (!parser_descend(parser))
		return NULL;
	parser_open_group(parser, NULL);

	Node *body = parse_choice(parser, TRUE);

	if (!body)
		return NULL;
	if (!accept_operator(parser, ')'))
		return parser_fail(parser, "Unmatched ( or \\(");
	parser->depth--;
	return parser_node(parser, NODE_CAPTURE, body);
}

static gboolean
at_branch_end(const Parser *parser, gboolean in_group)
{
	return !*parser->at || at_operator(parser, '|') ||
	       (in_group && at_operator(parser, ')'));
}

/* In basic syntax ^ and $ are anchors only at a branch's ends. */
static Node *
parse_atom(Parser *parser, gboolean first)
{
	if (accept_operator(parser, '('))
		return parse_group(parser);
	if (is_basic(parser) && at_operator(parser, ')'))
		return parser_fail(parser, "Unmatched ) or \\)");

	gunichar c = parser_take_char(parser);

	if (c == '[')
		return parse_posix_bracket(parser);
	if (c == '\\')
		return parse_posix_escape(parser);
	if (c == '.')
		return parser_any_char(parser);
	if (c == '^' && (first || !is_basic(parser)))
		return parser_assertion(parser, AT_LINE_START);
	if (c == '$' && (at_branch_end(parser, TRUE) || !is_basic(parser)))
		return parser_assertion(parser, AT_LINE_END);
	return parser_literal(parser, c);
}

/* In extended syntax a { that starts no interval stands for itself. */
static gboolean
parse_interval(Parser *parser, int *min, int *max)
{
	const char *start = parser->at;

	if (!accept_operator(parser, '{'))
		return FALSE;
	*min = parser_take_number(parser);

	gboolean comma = parser_accept(parser, ",");

	*max = comma ? parser_take_number(parser) : *min;

	gboolean closed = accept_operator(parser, '}');

	if (closed && (comma || *min >= 0) &&
	    (*max == UNBOUNDED || *min <= *max)) {
		*min = MAX(*min, 0);
		return TRUE;
	}
	if (closed || is_basic(parser))
		parser_fail(parser, closed || strstr(start, "\\}") ?
					    "Invalid content of \\{\\}" :
					    "Unmatched \\{");
	parser->at = start;
	return FALSE;
}

static gboolean
parse_repetition(Parser *parser, int *min, int *max)
{
	*min = 0;
	*max = UNBOUNDED;
	if (accept_operator(parser, '+'))
		*min = 1;
	else if (accept_operator(parser, '?'))
		*max = 1;
	else if (!parser_accept(parser, "*"))
		return parse_interval(parser, min, max);
	return TRUE;
}

static Node *
parse_repetitions(Parser *parser, Node *node)
{
	guint depth = parser->depth;
	int min, max;

	while (node && parse_repetition(parser, &min, &max))
		node = parser_repeat(parser, node, min, max);
	parser->depth = depth;
	return parser->problem ? NULL : node;
}

static Node *
parse_branch(Parser *parser, gboolean in_group)
{
	Node *sequence = parser_node(parser, NODE_SEQUENCE, NULL);
	gboolean only_anchors = TRUE;

	/*
	 * With nothing before it, a repetition is dropped in extended syntax
	 * and stands for itself in basic syntax.
	 */
	if (!is_basic(parser) && !parse_repetitions(parser, sequence))
		return NULL;
	while (!at_branch_end(parser, in_group)) {
		Node *node = parse_atom(parser, sequence->children->len == 0);

		only_anchors &= node && node->type == NODE_ASSERT;
		if (!only_anchors || !is_basic(parser))
			node = parse_repetitions(parser, node);
		if (!node)
			return NULL;
		node_append(sequence, node);
	}
	return node_simplify(sequence);
}

static Node *
parse_choice(Parser *parser, gboolean in_group)
{
	Node *choice = parser_node(parser, NODE_CHOICE, NULL);

	do {
		Node *branch = parse_branch(parser, in_group);

		if (!branch)
			return NULL;
		node_append(choice, branch);
	} while (accept_operator(parser, '|'));
	return node_simplify(choice);
}

Node *
parse_posix(Parser *parser)
{
	return parse_choice(parser, FALSE);
}
