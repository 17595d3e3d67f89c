#include "common/error.h"
#include "query/match/parser.h"
#include "query/match/pcre.h"

static void
node_free(gpointer data)
{
	Node *node = data;

	g_clear_pointer(&node->children, g_ptr_array_unref);
	charset_clear(&node->set);
	g_free(node);
}

void
syntax_tree_free(SyntaxTree *tree)
{
	g_ptr_array_unref(tree->nodes);
	g_free(tree->perl);
	g_free(tree);
}

static Node *
parse_text(Parser *parser)
{
	Node *sequence = parser_node(parser, NODE_SEQUENCE, NULL);

	while (*parser->at) {
		Node *literal =
			parser_literal(parser, parser_take_char(parser));

		if (!literal)
			return NULL;
		node_append(sequence, literal);
	}
	return sequence;
}

static Node *
optional_separator(Parser *parser)
{
	Node *separator = parser_node(parser, NODE_CHAR, NULL);
	Node *optional = parser_node(parser, NODE_REPEAT, separator);

	for (const char *c = "-_. "; *c; c++)
		charset_add_range(&separator->set, *c, *c);
	optional->max = 1;
	return optional;
}

/* "XLogInsert" is X, Log and Insert. */
static gboolean
starts_word(gunichar previous, gunichar c, gunichar next)
{
	if (!g_unichar_isalnum(previous))
		return TRUE;
	return g_unichar_isupper(c) &&
	       (!g_unichar_isupper(previous) || g_unichar_islower(next));
}

static Node *
parse_identifier(Parser *parser)
{
	const char *start = parser->at;
	Node *sequence = parser_node(parser, NODE_SEQUENCE, NULL);

	for (gunichar previous = 0, c; *parser->at; previous = c) {
		c = parser_take_char(parser);
		if (!g_unichar_isalnum(c))
			continue;
		if (sequence->children->len > 0 &&
		    starts_word(previous, c, g_utf8_get_char(parser->at)))
			node_append(sequence, optional_separator(parser));
		node_append(sequence, parser_literal(parser, c));
	}
	if (sequence->children->len > 0)
		return sequence;

	/* Punctuation alone must not turn into a match for every line. */
	parser->at = start;
	return parse_text(parser);
}

/* PCRE2 is the judge of its own syntax: we parse it only to go faster. */
static Node *
parse_perl(Parser *parser)
{
	Node *node = parse_regex(parser);

	if (node)
		return node;
	parser->problem = NULL;
	return parser_node(parser, NODE_UNKNOWN, NULL);
}

static Node *
parse_syntax(Parser *parser)
{
	if (!g_utf8_validate(parser->at, -1, NULL))
		return parser_fail(parser, "it is not valid UTF-8");
	switch (parser->syntax) {
	case SYNTAX_TEXT:
	case SYNTAX_GREP_FIXED:
		return parse_text(parser);
	case SYNTAX_IDENTIFIER:
		return parse_identifier(parser);
	case SYNTAX_REGEX:
		return parse_regex(parser);
	case SYNTAX_GREP_PERL:
		return parse_perl(parser);
	default:
		return parse_posix(parser);
	}
}

static const char *
hint_for(const char *pattern, MatchSyntax syntax)
{
	if (!g_utf8_validate(pattern, -1, NULL))
		return "Search for the text beside the odd bytes.";
	if (strchr(pattern, '\n') || strstr(pattern, "\\n"))
		return "Search for one line at a time.";
	if (syntax == SYNTAX_REGEX)
		return "Put a backslash before a character that stands for itself, or match as text.";
	return "Use -F to match the text as it is.";
}

static Node *
parse_pattern(SyntaxTree *tree, const char *pattern, const MatchSpec *spec,
	      GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	Parser own = {
		.tree = tree,
		.syntax = spec->syntax,
		.at = pattern,
		.groups_before = tree->groups,
		.names = names,
		.flags.ignore_case = spec->ignore_case,
	};
	Node *node = parse_syntax(&own);

	if (node)
		return node;

	g_autofree char *shown = g_utf8_make_valid(pattern, -1);

	return fail_null(error, ANNALS_ERROR_INVALID,
			 "invalid pattern \"%s\": %s\nhint: %s", shown,
			 own.problem, hint_for(pattern, spec->syntax));
}

static Node *
enclose(Parser *parser, Assertion before, Node *node, Assertion after)
{
	Node *sequence = parser_node(parser, NODE_SEQUENCE,
				     parser_assertion(parser, before));

	node_append(sequence, node);
	node_append(sequence, parser_assertion(parser, after));
	return sequence;
}

static char *
perl_source(const char *pattern, const MatchSpec *spec)
{
	g_autofree char *source =
		spec->whole_line ?
			g_strdup_printf("^(?:%s)$", pattern) :
		spec->whole_word ?
			g_strdup_printf("(?<!\\w)(?:%s)(?!\\w)", pattern) :
			g_strdup(pattern);

	return pcre_prepend(source, spec->ignore_case ? "(?i)" : "");
}

SyntaxTree *
syntax_tree_parse(const char *const *patterns, const MatchSpec *spec,
		  GError **error)
{
	g_autoptr(SyntaxTree) tree = g_new0(SyntaxTree, 1);
	Parser parser = { .tree = tree, .syntax = spec->syntax };

	tree->nodes = g_ptr_array_new_with_free_func(node_free);
	tree->regular = TRUE;
	tree->longest = parser_alphabet(&parser) == ALPHABET_POSIX;
	if (spec->syntax == SYNTAX_GREP_PERL && patterns[0]) {
		if (patterns[1])
			return fail_null(
				error, ANNALS_ERROR_INVALID,
				"the -P option only supports a single pattern\n"
				"hint: Join the patterns with |.");
		tree->perl = perl_source(patterns[0], spec);
	}

	Node *choice = parser_node(&parser, NODE_CHOICE, NULL);

	for (gsize i = 0; patterns[i]; i++) {
		Node *node = parse_pattern(tree, patterns[i], spec, error);

		if (!node)
			return NULL;
		node_append(choice, node);
	}

	/* A choice of nothing matches nothing, as an empty set does. */
	tree->root = patterns[0] ? node_simplify(choice) :
				   parser_node(&parser, NODE_CHAR, NULL);
	if (spec->whole_line)
		tree->root = enclose(&parser, AT_LINE_START, tree->root,
				     AT_LINE_END);
	else if (spec->whole_word)
		tree->root = enclose(&parser, AT_NO_WORD_BEFORE, tree->root,
				     AT_NO_WORD_AFTER);
	return g_steal_pointer(&tree);
}
