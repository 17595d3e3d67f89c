/*
 * query/cypher/syntax.h - the syntax tree, and the parser that makes it
 *
 * Each "at" points into the query's text. Lists are never NULL.
 */
#pragma once

#include "query/cypher/lexer.h"

typedef struct Clause Clause;

/* Beside each kind stand its "text" and then its "args". */
typedef enum {
	EXPR_NULL,
	EXPR_BOOLEAN,	/* true or false */
	EXPR_INTEGER,	/* its decimal digits */
	EXPR_FLOAT,	/* its spelling */
	EXPR_STRING,	/* its value */
	EXPR_VARIABLE,	/* its name */
	EXPR_LIST,	/* none; the items */
	EXPR_MAP,	/* none; a string and a value for each entry */
	EXPR_PROPERTY,	/* its name; what has it */
	EXPR_HAS_LABEL, /* the label; the vertex */
	EXPR_OPERATOR,	/* its name, as in functions.c; the operands */
	EXPR_CALL,	/* the function as it is spelt; the arguments */
	EXPR_CASE, /* none; a condition and a result for each WHEN, then ELSE */
	EXPR_FOR_EACH,	 /* none; variable, list, condition, result */
	EXPR_QUANTIFIER, /* all, any, none or single; variable, list, condition
			  */
	EXPR_REDUCE, /* none; variable, list, accumulator, first value, step */

	/*
	 * These have a "match", and their source as text. Their args are the
	 * result for each row, and then every expression and variable in it.
	 */
	EXPR_PATTERN, /* (a)-->(b), which is only a condition */
	EXPR_EXISTS,
	EXPR_COUNT,
	EXPR_COLLECT, /* [(a)-->(b) | b.name] */
} ExprKind;

typedef struct {
	ExprKind kind;
	const char *at, *text;
	GPtrArray *args;
	gboolean distinct; /* in a call */
	const Clause *match;
	int depth, size; /* of the tree below it */
} Expr;

typedef struct {
	const char *at, *variable; /* NULL if it has none */
	GPtrArray *labels;	   /* it must have them all */
	const Expr *properties;	   /* a map, or NULL */
} VertexPattern;

#define UNBOUNDED G_MAXINT64

typedef struct {
	const char *at, *variable;
	GPtrArray *types; /* it must have one, if there are any */
	const Expr *properties;
	gboolean rightward, leftward; /* both hold for either direction */
	gboolean has_range;
	gint64 min, max;
} EdgePattern;

typedef enum {
	PATHS_ALL,
	PATHS_ONE_SHORTEST,
	PATHS_ALL_SHORTEST,
} PathChoice;

typedef struct {
	const char *at, *variable;
	PathChoice choice;
	GPtrArray *vertices, *edges; /* edge i joins the vertices i and i + 1 */
} PathPattern;

typedef struct {
	const Expr *expr;
	const char *name;    /* its alias, else its source */
	gboolean is_named;   /* by an alias, or as a variable */
	gboolean descending; /* in ORDER BY */
} Item;

typedef enum {
	CLAUSE_MATCH,
	CLAUSE_UNWIND,
	CLAUSE_WITH,
	CLAUSE_RETURN,
} ClauseKind;

struct Clause {
	ClauseKind kind;
	const char *at;
	gboolean optional, distinct, star;
	GPtrArray *paths; /* of MATCH */
	GPtrArray *items; /* of the others */
	GPtrArray *order;
	const Expr *where, *skip, *limit; /* each may be NULL */
};

typedef struct {
	GPtrArray *clauses; /* each RETURN ends a part of the UNION */
	gboolean union_all;
} Query;

/* parser.c */
const Query *query_parse(Compiler *c);

/* What follows MATCH; or only one path, without WHERE. */
Clause *parse_match(Parser *p, gboolean one_path);

/* Whether a vertex with an edge after it starts here. */
gboolean starts_pattern(const Token *token);

/* parse_expr.c */
const Expr *parse_expr(Parser *p);
const Expr *parse_map(Parser *p);
gint64 parse_natural(Parser *p);

/* syntax.c. The arguments end with NULL. */
Expr *expr_new(Compiler *c, ExprKind kind, const char *at, const char *text,
	       ...) G_GNUC_NULL_TERMINATED;
void expr_add(Compiler *c, Expr *expr, const Expr *arg);
gboolean expr_equal(const Expr *a, const Expr *b);
gboolean expr_is_operator(const Expr *expr, const char *name);

/* Whether it, or anything in it, is of this kind and has this text. */
gboolean expr_contains(const Expr *expr, ExprKind kind, const char *text);

/* For an expression that the SQL may evaluate more than once. */
void expr_require_repeatable(Compiler *c, const Expr *expr);

static inline const Expr *
expr_arg(const Expr *expr, guint i)
{
	return expr->args->pdata[i];
}
