/*
 * query/match/parse_regex.c - the structure of ripgrep's syntax
 *
 * It is that of Perl's too. Where Perl means something else, parsing fails, and
 * the pattern is left to PCRE2.
 */
#include "query/match/parser.h"

static Node *parse_choice(Parser *parser);

static gboolean
is_perl(const Parser *parser)
{
	return parser->syntax == SYNTAX_GREP_PERL;
}

/* Reads the "i-x" of "(?i-x)" or "(?i-x:". */
static gboolean
parse_flags(Parser *parser)
{
	gboolean on = TRUE;

	for (; *parser->at != ':' && *parser->at != ')'; parser->at++) {
		char flag = *parser->at;

		if (!flag ||
		    !strchr(is_perl(parser) ? "-imsU" : "-imsUxu", flag))
			return FALSE;
		if (flag == '-')
			on = FALSE;
		else if (flag == 'i')
			parser->flags.ignore_case = on;
		else if (flag == 'x')
			parser->flags.verbose = on;
		else if (flag == 'U')
			parser->flags.ungreedy = on;
		else if (flag == 'u')
			parser->flags.ascii = !on;
	}
	return TRUE;
}

/* Reads to the group's end, where the flags become "outer" again. */
static Node *
parse_group_body(Parser *parser, struct ParserFlags outer)
{
	if (!parser_descend(parser))
		return NULL;

	Node *body = parse_choice(parser);

	if (body && !parser_accept(parser, ")"))
		return parser_fail(parser, "a ( is never closed");
	parser->depth--;
	parser->flags = outer;
	return body;
}

static Node *
parse_wrapped(Parser *parser, NodeType type)
{
	Node *body = parse_group_body(parser, parser->flags);

	return body ? parser_node(parser, type, body) : NULL;
}

static Node *
parse_group(Parser *parser)
{
	static const char *const looks[] = { "(?=", "(?!", "(?<=", "(?<!" };
	struct ParserFlags outer = parser->flags;

	for (gsize i = 0; i < G_N_ELEMENTS(looks); i++) {
		if (!parser_accept(parser, looks[i]))
			continue;

		Node *look = parse_wrapped(parser, NODE_LOOK);

		if (look)
			look->opening = looks[i];
		return look;
	}
	if (parser_accept(parser, "(?>"))
		return parse_wrapped(parser, NODE_ATOMIC);
	if (parser_accept(parser, "(?<") || parser_accept(parser, "(?P<")) {
		char *name = parser_take_until(parser, ">");

		if (!name)
			return parser_fail(parser,
					   "a group's name lacks its >");
		parser_open_group(parser, name);
		return parse_wrapped(parser, NODE_CAPTURE);
	}
	if (!parser_accept(parser, "(?")) {
		parser->at++;
		parser_open_group(parser, NULL);
		return parse_wrapped(parser, NODE_CAPTURE);
	}
	if (!parse_flags(parser))
		return parser_fail(parser, "a flag after (? is unknown");
	if (*parser->at++ == ')')
		return parser_node(parser, NODE_SEQUENCE, NULL);
	return parse_group_body(parser, outer);
}

static Node *
parse_atom(Parser *parser)
{
	if (*parser->at == '(')
		return parse_group(parser);

	gunichar c = parser_take_char(parser);

	switch (c) {
	case '[':
		return parse_bracket(parser);
	case '\\':
		return parse_escape(parser);
	case '.':
		return parser_any_char(parser);
	case '^':
		return parser_assertion(parser, AT_LINE_START);
	case '$':
		return parser_assertion(parser, AT_LINE_END);
	case '*':
	case '+':
	case '?':
	case '{':
		return parser_fail(parser,
				   "a *, +, ? or { has nothing to repeat");
	default:
		return parser_literal(parser, c);
	}
}

static int
parse_count(Parser *parser)
{
	if (is_perl(parser))
		return parser_take_number(parser);
	parser->at += strspn(parser->at, " ");

	int count = parser_take_number(parser);

	parser->at += strspn(parser->at, " ");
	return count;
}

static Node *
parse_repeat(Parser *parser, Node *atom)
{
	char sign = *parser->at++;

	if (sign != '{')
		return parser_repeat(parser, atom, sign == '+',
				     sign == '?' ? 1 : UNBOUNDED);

	int min = parse_count(parser);
	int max = parser_accept(parser, ",") ? parse_count(parser) : min;

	if (min < 0 || !parser_accept(parser, "}"))
		return parser_fail(parser,
				   "a { starts no count such as {2} or {2,5}");
	if (max != UNBOUNDED && max < min)
		return parser_fail(parser, "a count's range runs backwards");
	return parser_repeat(parser, atom, min, max);
}

static Node *
parse_piece(Parser *parser)
{
	guint depth = parser->depth;
	Node *node = parse_atom(parser);

	while (node) {
		parser_skip_blanks(parser);
		if (!*parser->at || !strchr("*+?{", *parser->at))
			break;
		node = parse_repeat(parser, node);
		if (!node)
			break;
		if (is_perl(parser) && parser_accept(parser, "+"))
			node = parser_node(parser, NODE_ATOMIC, node);
		else
			node->lazy = parser_accept(parser, "?") !=
				     parser->flags.ungreedy;
	}
	parser->depth = depth;
	return node;
}

static Node *
parse_choice(Parser *parser)
{
	Node *choice = parser_node(parser, NODE_CHOICE, NULL);

	do {
		Node *sequence = parser_node(parser, NODE_SEQUENCE, NULL);

		parser_skip_blanks(parser);
		while (*parser->at && !strchr("|)", *parser->at)) {
			Node *piece = parse_piece(parser);

			if (!piece)
				return NULL;
			node_append(sequence, piece);
		}
		node_append(choice, node_simplify(sequence));
	} while (parser_accept(parser, "|"));
	return node_simplify(choice);
}

Node *
parse_regex(Parser *parser)
{
	Node *node = parse_choice(parser);

	if (node && *parser->at)
		return parser_fail(parser, "a ) closes no group");
	if (node && parser->last_backref > parser->names->len)
		return parser_fail(parser, "a back-reference names no group");
	return node;
}
