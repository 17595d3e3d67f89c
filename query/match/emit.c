#include "query/match/emit.h"

#include "query/match/backtrack.h"

typedef struct {
	GString *out;
	gboolean pcre, complete;
	gboolean too_wide, too_large;
} Emitter;

/* What may come at one end of a match, in ASCII text. */
typedef enum {
	EDGE_WORD = 1,
	EDGE_OTHER = 2,
	EDGE_EMPTY = 4,
} Edge;

static Edge edge_of(const Node *node, int step);

/* The edge of a sequence's children from "first" on, going by "step". */
static Edge
edge_of_children(const Node *node, int first, int step)
{
	Edge edge = EDGE_EMPTY;

	for (int i = first;
	     edge & EDGE_EMPTY && i >= 0 && i < (int)node->children->len;
	     i += step)
		edge = (edge & ~EDGE_EMPTY) |
		       edge_of(node_child(node, i), step);
	return edge;
}

static Edge
edge_of_set(const CharSet *set)
{
	g_auto(CharSet) word = { 0 };
	Edge edge = 0;

	unicode_class(&word, "word", ALPHABET_ASCII);
	for (guint i = 0; i < 2; i++)
		edge |= (set->ascii[i] & word.ascii[i] ? EDGE_WORD : 0) |
			(set->ascii[i] & ~word.ascii[i] ? EDGE_OTHER : 0);
	return edge;
}

/* The start of a node for a "step" of 1, its end for -1. */
static Edge
edge_of(const Node *node, int step)
{
	Edge edge = 0;

	switch (node->type) {
	case NODE_CHAR:
		return edge_of_set(&node->set);
	case NODE_ASSERT:
	case NODE_LOOK:
		return EDGE_EMPTY;
	case NODE_SEQUENCE:
		return edge_of_children(
			node, step > 0 ? 0 : (int)node->children->len - 1,
			step);
	case NODE_BACKREF:
	case NODE_UNKNOWN:
		return EDGE_WORD | EDGE_OTHER | EDGE_EMPTY;
	default:
		for (guint i = 0; i < node->children->len; i++)
			edge |= edge_of(node_child(node, i), step);
		if (node->type == NODE_REPEAT && node->min == 0)
			edge |= EDGE_EMPTY;
		return edge;
	}
}

/* RE2 has only \b and \B, which do when the side within is known. */
static const char *
re2_assertion(Emitter *emitter, const Node *node, Edge behind, Edge ahead)
{
	Assertion assertion = node->assertion;
	gboolean starts =
		assertion == AT_WORD_START || assertion == AT_NO_WORD_BEFORE;
	Edge within = starts ? ahead : behind;

	switch (assertion) {
	case AT_LINE_START:
		return "(?m:^)";
	case AT_LINE_END:
		return "(?m:$)";
	case AT_WORD_EDGE:
		return "\\b";
	case AT_NO_WORD_EDGE:
		return "\\B";
	case AT_WORD_START:
	case AT_WORD_END:
		emitter->too_wide |= within != EDGE_WORD;
		return "\\b";
	default:
		if (within == EDGE_WORD || within == EDGE_OTHER)
			return within == EDGE_WORD ? "\\b" : "\\B";
		emitter->too_wide = TRUE;
		return "";
	}
}

/*
 * In a form, "w" stands for a word's character and "W" for any other, and "b"
 * and "B" for one of them before this place. To grep an invalid byte is of the
 * other kind; to ripgrep it is neither.
 */
static void
emit_form(Emitter *emitter, const char *form, Alphabet alphabet)
{
	gboolean ripgrep = alphabet == ALPHABET_UNICODE;

	for (; *form; form++) {
		g_auto(CharSet) set = { 0 };

		if (*form == 'b') {
			emit_form(emitter,
				  ripgrep ? "(?:(?<=w)|(?<!.)" CALLOUT(
						    CALLOUT_AFTER_WORD) ")" :
					    "(?<=w)",
				  alphabet);
		} else if (*form == 'B') {
			emit_form(emitter,
				  ripgrep ? "(?:(?<=W|^)|(?<!.)" CALLOUT(
						    CALLOUT_AFTER_OTHER) ")" :
					    "(?<!w)",
				  alphabet);
		} else if (g_ascii_tolower(*form) == 'w') {
			unicode_class(&set, "word", alphabet);
			if (*form == 'W')
				charset_negate(&set);
			charset_write_pcre(&set, emitter->out);
		} else {
			g_string_append_c(emitter->out, *form);
		}
	}
}

static void
emit_pcre_assertion(Emitter *emitter, const Node *node)
{
	/* The second form, if there is one, is ripgrep's. */
	static const char *const forms[][2] = {
		[AT_LINE_START] = { "^" },
		[AT_LINE_END] = { "$" },
		[AT_WORD_EDGE] = { "(?(?=w)(?!b)|b)" },
		[AT_NO_WORD_EDGE] = { "(?(?=w)b|B)", "(?(?=w)b|B(?=W|$))" },
		[AT_WORD_START] = { "(?=w)(?!b)" },
		[AT_WORD_END] = { "(?!w)b" },
		[AT_NO_WORD_BEFORE] = { "B" },
		[AT_NO_WORD_AFTER] = { "(?!w)", "(?=W|$)" },
	};
	const char *const *form = forms[node->assertion];

	emit_form(emitter, form[node->alphabet == ALPHABET_UNICODE && form[1]],
		  node->alphabet);
}

static void emit(Emitter *emitter, const Node *node);

static void
emit_sequence(Emitter *emitter, const Node *node)
{
	for (int i = 0; i < (int)node->children->len; i++) {
		const Node *child = node_child(node, i);

		if (child->type != NODE_ASSERT || emitter->pcre)
			emit(emitter, child);
		else
			g_string_append(
				emitter->out,
				re2_assertion(emitter, child,
					      edge_of_children(node, i, -1),
					      edge_of_children(node, i, 1)));
	}
}

static void
emit_group(Emitter *emitter, const char *opening, const Node *node)
{
	g_string_append(emitter->out, opening);

	/* A lookbehind's branches may differ in length only at its top. */
	for (guint i = 0; node->type == NODE_CHOICE && i < node->children->len;
	     i++) {
		if (i > 0)
			g_string_append_c(emitter->out, '|');
		emit(emitter, node_child(node, i));
	}
	if (node->type != NODE_CHOICE)
		emit(emitter, node);
	g_string_append_c(emitter->out, ')');
}

static void
emit_repeat(Emitter *emitter, const Node *node)
{
	const Node *child = node_child(node, 0);

	if (child->type == NODE_CHAR)
		emit(emitter, child);
	else
		emit_group(emitter, "(?:", child);
	if (node->max == UNBOUNDED && node->min <= 1)
		g_string_append_c(emitter->out, node->min ? '+' : '*');
	else if (node->max == UNBOUNDED)
		g_string_append_printf(emitter->out, "{%d,}", node->min);
	else
		g_string_append_printf(emitter->out, "{%d,%d}", node->min,
				       node->max);
	if (node->lazy)
		g_string_append_c(emitter->out, '?');
}

/*
 * For RE2, what takes backtracking is replaced by something that allows more.
 */
static void
emit_irregular(Emitter *emitter, const Node *node)
{
	emitter->too_wide = TRUE;
	if (node->type == NODE_ATOMIC)
		emit_group(emitter,
			   emitter->pcre ? "(?>" : "(?:", node_child(node, 0));
	else if (node->type == NODE_LOOK && emitter->pcre)
		emit_group(emitter, node->opening, node_child(node, 0));
	else if (node->type == NODE_BACKREF && emitter->pcre)
		g_string_append_printf(emitter->out, "(?%s:\\g{%u})",
				       node->ignore_case ? "i" : "",
				       node->group);
	else if (node->type != NODE_LOOK)
		g_string_append(emitter->out, ".*");
}

static void
emit(Emitter *emitter, const Node *node)
{
	switch (node->type) {
	case NODE_CHAR:
		if (emitter->pcre)
			charset_write_pcre(&node->set, emitter->out);
		else if (!charset_write_re2(&node->set, emitter->complete,
					    emitter->out))
			emitter->too_large = TRUE;
		break;
	case NODE_ASSERT:
		if (emitter->pcre)
			emit_pcre_assertion(emitter, node);
		else
			g_string_append(emitter->out,
					re2_assertion(emitter, node, EDGE_EMPTY,
						      EDGE_EMPTY));
		break;
	case NODE_SEQUENCE:
		emit_sequence(emitter, node);
		break;
	case NODE_CHOICE:
		emit_group(emitter, "(?:", node);
		break;
	case NODE_REPEAT:
		emit_repeat(emitter, node);
		break;
	case NODE_CAPTURE:
		emit_group(emitter,
			   emitter->pcre ? "(" : "(?:", node_child(node, 0));
		break;
	default:
		emit_irregular(emitter, node);
	}
}

UnicodeNeed
emit_unicode_need(const SyntaxTree *tree)
{
	UnicodeNeed need = UNICODE_PLAIN;

	for (guint i = 0; i < tree->nodes->len; i++) {
		const Node *node = g_ptr_array_index(tree->nodes, i);

		if (node->type == NODE_UNKNOWN ||
		    (node->type == NODE_ASSERT &&
		     node->assertion > AT_LINE_END))
			return UNICODE_WORDS;
		if (node->set.expression)
			need = UNICODE_PROPERTIES;
	}
	return need;
}

Re2Source
emit_re2(const SyntaxTree *tree, gboolean complete)
{
	Emitter emitter = { .out = g_string_new(NULL), .complete = complete };

	emit(&emitter, tree->root);
	return (Re2Source){ g_string_free(emitter.out, emitter.too_large),
			    emitter.too_wide };
}

char *
emit_pcre(const SyntaxTree *tree)
{
	if (tree->perl)
		return g_strdup(tree->perl);

	Emitter emitter = { .out = g_string_new(NULL), .pcre = TRUE };

	emit(&emitter, tree->root);
	return g_string_free(emitter.out, FALSE);
}
