#include "query/match/parser.h"

void *
parser_fail(Parser *parser, const char *problem)
{
	if (!parser->problem)
		parser->problem = problem;
	return NULL;
}

gboolean
parser_accept(Parser *parser, const char *text)
{
	gsize length = strlen(text);

	if (strncmp(parser->at, text, length) != 0)
		return FALSE;
	parser->at += length;
	return TRUE;
}

gunichar
parser_take_char(Parser *parser)
{
	gunichar c = g_utf8_get_char(parser->at);

	parser->at = g_utf8_next_char(parser->at);
	return c;
}

char *
parser_take_until(Parser *parser, const char *end)
{
	const char *start = parser->at, *found = strstr(start, end);

	if (!found)
		return NULL;
	parser->at = found + strlen(end);
	return g_strndup(start, found - start);
}

int
parser_take_number(Parser *parser)
{
	int number = -1;

	for (; g_ascii_isdigit(*parser->at); parser->at++)
		number = MIN(MAX(number, 0) * 10 + (*parser->at - '0'),
			     MAX_REPEAT + 1);
	return number;
}

void
parser_skip_blanks(Parser *parser)
{
	while (parser->flags.verbose) {
		if (*parser->at == '#')
			parser->at += strcspn(parser->at, "\n");
		if (!g_ascii_isspace(*parser->at))
			break;
		parser->at++;
	}
}

gboolean
parser_descend(Parser *parser)
{
	if (++parser->depth <= MAX_NESTING)
		return TRUE;
	parser_fail(parser, "it nests deeper than the limit of " G_STRINGIFY(
				    MAX_NESTING) " levels");
	return FALSE;
}

static gboolean
is_posix(const Parser *parser)
{
	return parser->syntax == SYNTAX_GREP_FIXED ||
	       parser->syntax == SYNTAX_GREP_BASIC ||
	       parser->syntax == SYNTAX_GREP_EXTENDED;
}

Alphabet
parser_alphabet(const Parser *parser)
{
	if (parser->flags.ascii || parser->syntax == SYNTAX_GREP_PERL)
		return ALPHABET_ASCII;
	return is_posix(parser) ? ALPHABET_POSIX : ALPHABET_UNICODE;
}

CaseFold
parser_fold(const Parser *parser)
{
	if (!parser->flags.ignore_case)
		return FOLD_NONE;
	if (parser->flags.ascii)
		return FOLD_ASCII;
	return is_posix(parser) ? FOLD_POSIX : FOLD_UNICODE;
}

Node *
parser_node(Parser *parser, NodeType type, Node *child)
{
	Node *node = g_new0(Node, 1);

	node->type = type;
	if (type >= NODE_BACKREF)
		parser->tree->regular = FALSE;
	if (child || type == NODE_SEQUENCE || type == NODE_CHOICE)
		node->children = g_ptr_array_new();
	if (child)
		node_append(node, child);
	g_ptr_array_add(parser->tree->nodes, node);
	return node;
}

Node *
parser_literal(Parser *parser, gunichar c)
{
	if (c == '\n')
		return parser_fail(parser, "a match cannot span lines");

	Node *node = parser_node(parser, NODE_CHAR, NULL);

	charset_add_range(&node->set, c, c);
	charset_fold(&node->set, parser_fold(parser));
	return node;
}

Node *
parser_any_char(Parser *parser)
{
	Node *node = parser_node(parser, NODE_CHAR, NULL);

	charset_negate(&node->set);
	return node;
}

Node *
parser_assertion(Parser *parser, Assertion assertion)
{
	Node *node = parser_node(parser, NODE_ASSERT, NULL);

	node->assertion = assertion;
	node->alphabet = parser_alphabet(parser);
	return node;
}

Node *
parser_repeat(Parser *parser, Node *child, int min, int max)
{
	if (min > MAX_REPEAT || max > MAX_REPEAT)
		return parser_fail(parser,
				   "a count is over the limit of " G_STRINGIFY(
					   MAX_REPEAT));
	if (!parser_descend(parser))
		return NULL;

	Node *node = parser_node(parser, NODE_REPEAT, child);

	node->min = min;
	node->max = max;
	return node;
}

Node *
parser_backref(Parser *parser, guint group)
{
	Node *node = parser_node(parser, NODE_BACKREF, NULL);

	node->group = parser->groups_before + group;
	node->ignore_case = parser->flags.ignore_case;
	parser->last_backref = MAX(parser->last_backref, group);
	return node;
}

Node *
parser_shorthand(Parser *parser, char letter)
{
	Node *node = parser_node(parser, NODE_CHAR, NULL);
	char kind = g_ascii_tolower(letter);

	unicode_class(&node->set,
		      kind == 'w' ? "word" :
		      kind == 'd' ? "digit" :
				    "space",
		      parser_alphabet(parser));
	if (kind != letter)
		charset_negate(&node->set);
	return node;
}

void
parser_open_group(Parser *parser, char *name)
{
	g_ptr_array_add(parser->names, name);
	parser->tree->groups++;
}

void
node_append(Node *parent, Node *child)
{
	if (parent->type == NODE_SEQUENCE && child->type == NODE_SEQUENCE)
		g_ptr_array_extend(parent->children, child->children, NULL,
				   NULL);
	else
		g_ptr_array_add(parent->children, child);
}

Node *
node_simplify(Node *node)
{
	return node->children->len == 1 ? node_child(node, 0) : node;
}
