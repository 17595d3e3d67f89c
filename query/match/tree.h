/*
 * query/match/tree.h - patterns of any syntax, parsed
 *
 * Flags are resolved here: a letter of either case is a set of characters.
 * So all that follows is the same for every syntax.
 */
#pragma once

#include "query/match/matcher.h"
#include "query/match/unicode.h"

typedef enum {
	NODE_CHAR, /* one character of a set */
	NODE_ASSERT,
	NODE_SEQUENCE, /* with no children, matches the empty string */
	NODE_CHOICE,
	NODE_REPEAT,
	NODE_CAPTURE,

	/* These take backtracking. */
	NODE_BACKREF,
	NODE_ATOMIC,
	NODE_LOOK,
	NODE_UNKNOWN, /* Perl syntax that only PCRE2 understands */
} NodeType;

typedef enum {
	AT_LINE_START,
	AT_LINE_END,
	AT_WORD_EDGE,
	AT_NO_WORD_EDGE,
	AT_WORD_START,
	AT_WORD_END,
	AT_NO_WORD_BEFORE,
	AT_NO_WORD_AFTER,
} Assertion;

#define UNBOUNDED (-1)

typedef struct {
	NodeType type;
	GPtrArray *children;  /* of Node; NULL where there can be none */
	CharSet set;	      /* CHAR */
	Assertion assertion;  /* ASSERT */
	Alphabet alphabet;    /* ASSERT: what a word is made of */
	int min, max;	      /* REPEAT */
	gboolean lazy;	      /* REPEAT */
	guint group;	      /* BACKREF */
	gboolean ignore_case; /* BACKREF */
	const char *opening;  /* LOOK: such as "(?<!" */
} Node;

typedef struct {
	Node *root;
	GPtrArray *nodes; /* owns them all */
	guint groups;
	gboolean regular; /* no node takes backtracking */
	gboolean longest; /* POSIX: the longest match wins, not the first */
	char *perl;	  /* for PCRE2, if the pattern was in its own syntax */
} SyntaxTree;

/* Parses "patterns", of which any may match, with the flags of "spec". */
SyntaxTree *syntax_tree_parse(const char *const *patterns,
			      const MatchSpec *spec, GError **error);
void syntax_tree_free(SyntaxTree *tree);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SyntaxTree, syntax_tree_free)

static inline Node *
node_child(const Node *node, guint i)
{
	return g_ptr_array_index(node->children, i);
}
