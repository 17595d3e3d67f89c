/*
 * query/cypher/parse_expr.c - parsing expressions, by precedence climbing
 */
#include <math.h>

#include "query/cypher/syntax.h"

/* From the loosest to the tightest. */
typedef enum {
	LEVEL_OR,
	LEVEL_XOR,
	LEVEL_AND,
	LEVEL_NOT,
	LEVEL_COMPARISON,
	LEVEL_PREDICATE,
	LEVEL_SUM,
	LEVEL_PRODUCT,
	LEVEL_POWER,
	LEVEL_SIGN,
} Level;

typedef struct {
	const char *token, *name;
	Level level;
} Infix;

static const Infix infixes[] = {
	{ "OR", "OR", LEVEL_OR },
	{ "XOR", "XOR", LEVEL_XOR },
	{ "AND", "AND", LEVEL_AND },
	{ "=", "=", LEVEL_COMPARISON },
	{ "<>", "<>", LEVEL_COMPARISON },
	{ "!=", "<>", LEVEL_COMPARISON },
	{ "<", "<", LEVEL_COMPARISON },
	{ "<=", "<=", LEVEL_COMPARISON },
	{ ">", ">", LEVEL_COMPARISON },
	{ ">=", ">=", LEVEL_COMPARISON },
	{ "IS", "IS NULL", LEVEL_PREDICATE },
	{ "IN", "IN", LEVEL_PREDICATE },
	{ "=~", "=~", LEVEL_PREDICATE },
	{ "STARTS", "STARTS WITH", LEVEL_PREDICATE },
	{ "ENDS", "ENDS WITH", LEVEL_PREDICATE },
	{ "CONTAINS", "CONTAINS", LEVEL_PREDICATE },
	{ "+", "+", LEVEL_SUM },
	{ "-", "-", LEVEL_SUM },
	{ "*", "*", LEVEL_PRODUCT },
	{ "/", "/", LEVEL_PRODUCT },
	{ "%", "%", LEVEL_PRODUCT },
	{ "^", "^", LEVEL_POWER },
};

static const Expr *parse_level(Parser *p, Level level);

static Expr *
leaf(Parser *p, ExprKind kind, const char *text)
{
	return expr_new(p->c, kind, p->token->at, text, NULL);
}

/* "right" may be NULL. */
static Expr *
operation(Parser *p, const char *at, const char *name, const Expr *left,
	  const Expr *right)
{
	return expr_new(p->c, EXPR_OPERATOR, at, name, left, right, NULL);
}

static const Expr *
parse_name(Parser *p, ExprKind kind)
{
	Expr *name = leaf(p, kind, NULL);

	name->text = syntax_name(p);
	return name;
}

/* Literals */

static guint64
parse_digits(Parser *p, guint64 max)
{
	const Token *token = syntax_take(p);
	const char *text = token->text;
	int base = g_str_has_prefix(text, "0x") ? 16 :
		   g_str_has_prefix(text, "0o") ? 8 :
						  10;
	guint64 number;

	/* To some Cypher, a leading zero means octal. */
	if ((base == 10 && text[0] == '0' && text[1]) ||
	    !g_ascii_string_to_unsigned(base == 10 ? text : text + 2, base, 0,
					max, &number, NULL))
		cy_refuse(
			p->c, token->at,
			"invalid integer \"%s\": must fit in 64 bits, and have no leading zero",
			text);
	return number;
}

gint64
parse_natural(Parser *p)
{
	return (gint64)parse_digits(p, G_MAXINT64);
}

/* The least integer can be written only with its sign. */
static const Expr *
parse_integer(Parser *p, gboolean negative)
{
	Expr *integer = leaf(p, EXPR_INTEGER, NULL);
	guint64 number = parse_digits(p, (guint64)G_MAXINT64 + negative);

	integer->text = cy_format(p->c, "%s%" G_GUINT64_FORMAT,
				  negative && number ? "-" : "", number);
	return integer;
}

static const Expr *
parse_float(Parser *p)
{
	const Token *token = syntax_take(p);
	char *end;

	if (!isfinite(g_ascii_strtod(token->text, &end)) || *end)
		cy_refuse(p->c, token->at, "invalid float \"%s\"", token->text);
	return expr_new(p->c, EXPR_FLOAT, token->at, token->text, NULL);
}

/* Before each item of a sequence, and at its end, which it takes. */
static gboolean
has_next(Parser *p, const Expr *sequence, const char *end)
{
	if (syntax_accept(p, end))
		return FALSE;
	if (sequence->args->len && !syntax_accept(p, ","))
		syntax_unexpected(p, cy_format(p->c, "\",\" or \"%s\"", end));
	return TRUE;
}

static Expr *
parse_sequence(Parser *p, Expr *sequence, const char *end)
{
	while (has_next(p, sequence, end))
		expr_add(p->c, sequence, parse_expr(p));
	return sequence;
}

/* With an owner it is a map projection, which also takes .name and name. */
static const Expr *
parse_entries(Parser *p, const Expr *owner)
{
	Expr *map = leaf(p, EXPR_MAP, NULL);

	syntax_expect(p, "{");
	while (has_next(p, map, "}")) {
		gboolean is_property = owner && syntax_accept(p, ".");

		if (is_property && token_is(p->token, "*"))
			cy_refuse(p->c, p->token->at,
				  ".* is not supported\n"
				  "hint: Use properties().");

		const Expr *key = parse_name(p, EXPR_STRING), *value;
		if (is_property) {
			value = expr_new(p->c, EXPR_PROPERTY, key->at,
					 key->text, owner, NULL);
		} else if (owner && !token_is(p->token, ":")) {
			value = expr_new(p->c, EXPR_VARIABLE, key->at,
					 key->text, NULL);
		} else {
			syntax_expect(p, ":");
			value = parse_expr(p);
		}
		expr_add(p->c, map, key);
		expr_add(p->c, map, value);
	}
	return map;
}

const Expr *
parse_map(Parser *p)
{
	return parse_entries(p, NULL);
}

static const Expr *
parse_variable(Parser *p)
{
	const Expr *variable = parse_name(p, EXPR_VARIABLE);

	if (!token_is(p->token, "{"))
		return variable;

	const Expr *map = parse_entries(p, variable);
	return expr_new(p->c, EXPR_CASE, variable->at, NULL,
			operation(p, variable->at, "IS NULL", variable, NULL),
			leaf(p, EXPR_NULL, NULL), map, NULL);
}

/* Patterns as expressions */

static void
add_pattern_part(Parser *p, Expr *expr, const char *at, const char *variable,
		 const Expr *properties)
{
	if (variable)
		expr_add(p->c, expr,
			 expr_new(p->c, EXPR_VARIABLE, at, variable, NULL));
	if (properties)
		expr_add(p->c, expr, properties);
}

/* "result" may be NULL. */
static const Expr *
pattern_expr(Parser *p, ExprKind kind, const Clause *match, const Expr *result)
{
	Expr *expr = expr_new(
		p->c, kind, match->at, cy_copy(p->c, match->at, p->read_end),
		result ? result : leaf(p, EXPR_NULL, NULL), match->where, NULL);

	expr->match = match;
	for (guint i = 0; i < match->paths->len; i++) {
		const PathPattern *path = match->paths->pdata[i];

		for (guint n = 0; n < path->vertices->len; n++) {
			const VertexPattern *v = path->vertices->pdata[n];

			add_pattern_part(p, expr, v->at, v->variable,
					 v->properties);
		}
		for (guint n = 0; n < path->edges->len; n++) {
			const EdgePattern *e = path->edges->pdata[n];

			add_pattern_part(p, expr, e->at, e->variable,
					 e->properties);
		}
	}
	return expr;
}

static const Expr *
parse_subquery(Parser *p, ExprKind kind)
{
	syntax_take(p);
	syntax_expect(p, "{");
	syntax_accept(p, "MATCH");

	const Expr *expr = pattern_expr(p, kind, parse_match(p, FALSE), NULL);
	if (p->token->kind == TOKEN_WORD)
		cy_refuse(
			p->c, p->token->at,
			"%s is not supported in a subquery, which takes one MATCH and its WHERE",
			p->token->text);
	syntax_expect(p, "}");
	return expr;
}

static const Expr *
parse_pattern_comprehension(Parser *p)
{
	Clause *match = parse_match(p, TRUE);

	if (syntax_accept(p, "WHERE"))
		match->where = parse_expr(p);
	syntax_expect(p, "|");

	const Expr *expr = pattern_expr(p, EXPR_COLLECT, match, parse_expr(p));
	syntax_expect(p, "]");
	return expr;
}

/* Lists */

/* Reads "x IN list". */
static Expr *
parse_iteration(Parser *p, ExprKind kind, const char *text)
{
	Expr *expr = leaf(p, kind, text);

	expr_add(p->c, expr, parse_name(p, EXPR_VARIABLE));
	syntax_expect(p, "IN");
	expr_add(p->c, expr, parse_expr(p));
	return expr;
}

static gboolean
is_constant_word(const Token *token)
{
	return token_is(token, "true") || token_is(token, "false") ||
	       token_is(token, "null");
}

static const Expr *
parse_list(Parser *p)
{
	const Token *first = p->token;

	if (starts_pattern(first) ||
	    (token_is(first->next, "=") && starts_pattern(first->next->next)))
		return parse_pattern_comprehension(p);
	if (!token_is_name(first) || is_constant_word(first) ||
	    !token_is(first->next, "IN"))
		return parse_sequence(p, leaf(p, EXPR_LIST, NULL), "]");

	Expr *expr = parse_iteration(p, EXPR_FOR_EACH, NULL);
	expr_add(p->c, expr,
		 syntax_accept(p, "WHERE") ? parse_expr(p) :
					     leaf(p, EXPR_BOOLEAN, "true"));
	expr_add(p->c, expr,
		 syntax_accept(p, "|") ? parse_expr(p) : expr_arg(expr, 0));
	syntax_expect(p, "]");
	return expr;
}

static const Expr *
parse_quantifier(Parser *p, const char *name)
{
	Expr *expr = parse_iteration(p, EXPR_QUANTIFIER, name);

	syntax_expect(p, "WHERE");
	expr_add(p->c, expr, parse_expr(p));
	syntax_expect(p, ")");
	return expr;
}

static const Expr *
parse_reduce(Parser *p)
{
	const Expr *accumulator = parse_name(p, EXPR_VARIABLE);

	syntax_expect(p, "=");
	const Expr *first = parse_expr(p);
	syntax_expect(p, ",");
	Expr *expr = parse_iteration(p, EXPR_REDUCE, NULL);
	syntax_expect(p, "|");
	expr_add(p->c, expr, accumulator);
	expr_add(p->c, expr, first);
	expr_add(p->c, expr, parse_expr(p));
	syntax_expect(p, ")");
	return expr;
}

/* Other atoms */

static const Expr *
parse_call(Parser *p)
{
	static const char *const quantifiers[] = { "all", "any", "none",
						   "single" };
	const Token *name = syntax_take(p);

	syntax_expect(p, "(");
	for (gsize i = 0; i < G_N_ELEMENTS(quantifiers); i++)
		if (token_is(name, quantifiers[i]))
			return parse_quantifier(p, quantifiers[i]);
	if (token_is(name, "reduce"))
		return parse_reduce(p);
	if (token_is(name, "shortestPath") ||
	    token_is(name, "allShortestPaths"))
		cy_refuse(p->c, name->at,
			  "%s is supported only in MATCH\n"
			  "hint: Write MATCH p = %s(...).",
			  name->text, name->text);

	Expr *call = expr_new(p->c, EXPR_CALL, name->at, name->text, NULL);
	if (token_is(name, "count") && syntax_accept(p, "*")) {
		syntax_expect(p, ")");
		expr_add(p->c, call, leaf(p, EXPR_BOOLEAN, "true"));
		return call;
	}
	call->distinct = syntax_accept(p, "DISTINCT");
	return parse_sequence(p, call, ")");
}

static const Expr *
parse_case(Parser *p)
{
	Expr *expr = expr_new(p->c, EXPR_CASE, syntax_take(p)->at, NULL, NULL);
	const Expr *subject = token_is(p->token, "WHEN") ? NULL : parse_expr(p);

	if (subject)
		expr_require_repeatable(p->c, subject);
	do {
		syntax_expect(p, "WHEN");

		const Expr *when = parse_expr(p);
		expr_add(p->c, expr,
			 subject ? operation(p, when->at, "=", subject, when) :
				   when);
		syntax_expect(p, "THEN");
		expr_add(p->c, expr, parse_expr(p));
	} while (token_is(p->token, "WHEN"));
	expr_add(p->c, expr,
		 syntax_accept(p, "ELSE") ? parse_expr(p) :
					    leaf(p, EXPR_NULL, NULL));
	syntax_expect(p, "END");
	return expr;
}

static const Expr *
parse_word(Parser *p)
{
	const Token *word = p->token;

	if (syntax_accept(p, "null"))
		return expr_new(p->c, EXPR_NULL, word->at, NULL, NULL);
	if (is_constant_word(word))
		return expr_new(p->c, EXPR_BOOLEAN, syntax_take(p)->at,
				token_is(word, "true") ? "true" : "false",
				NULL);
	if (token_is(word, "CASE"))
		return parse_case(p);
	if (token_is(word, "EXISTS") && token_is(word->next, "{"))
		return parse_subquery(p, EXPR_EXISTS);
	if (token_is(word, "COUNT") && token_is(word->next, "{"))
		return parse_subquery(p, EXPR_COUNT);
	if (token_is(word, "RETURN") || token_is(word, "WHERE") ||
	    token_is(word, "MATCH") || token_is(word, "WITH"))
		syntax_unexpected(p, "an expression");
	return token_is(word->next, "(") ? parse_call(p) : parse_variable(p);
}

static const Expr *
parse_atom(Parser *p)
{
	const Token *token = p->token;

	if (token_is_name(token))
		return parse_word(p);
	if (token->kind == TOKEN_INTEGER)
		return parse_integer(p, FALSE);
	if (token->kind == TOKEN_FLOAT)
		return parse_float(p);
	if (token->kind == TOKEN_STRING)
		return expr_new(p->c, EXPR_STRING, syntax_take(p)->at,
				token->text, NULL);
	if (token_is(token, "{"))
		return parse_map(p);
	if (syntax_accept(p, "["))
		return parse_list(p);
	if (starts_pattern(token))
		return pattern_expr(p, EXPR_PATTERN, parse_match(p, TRUE),
				    NULL);
	if (!syntax_accept(p, "("))
		syntax_unexpected(p, "an expression");

	const Expr *inner = parse_expr(p);
	syntax_expect(p, ")");
	return inner;
}

/* Operators */

static const Expr *
parse_subscript(Parser *p, const char *at, const Expr *list)
{
	Expr *expr = operation(p, at, "[]", list,
			       token_is(p->token, "..") ?
				       leaf(p, EXPR_INTEGER, "0") :
				       parse_expr(p));

	if (syntax_accept(p, "..")) {
		expr->text = "[..]";
		expr_add(p->c, expr,
			 token_is(p->token, "]") ?
				 leaf(p, EXPR_INTEGER, "2147483647") :
				 parse_expr(p));
	}
	syntax_expect(p, "]");
	return expr;
}

static const Expr *
parse_postfix(Parser *p)
{
	const char *start = p->token->at;
	const Expr *expr = parse_atom(p), *labels = NULL;

	for (;;) {
		const char *at = p->token->at;

		if (syntax_accept(p, "."))
			expr = expr_new(p->c, EXPR_PROPERTY, at, syntax_name(p),
					expr, NULL);
		else if (syntax_accept(p, "["))
			expr = parse_subscript(p, at, expr);
		else
			break;
	}
	if (expr->kind == EXPR_PROPERTY && token_is(p->token, "("))
		cy_refuse(p->c, start, "unknown function \"%s\"",
			  cy_copy(p->c, start, p->read_end));
	while (syntax_accept(p, ":")) {
		const Expr *test = expr_new(p->c, EXPR_HAS_LABEL, start,
					    syntax_name(p), expr, NULL);

		labels = labels ? operation(p, start, "AND", labels, test) :
				  test;
	}
	return labels ? labels : expr;
}

static const Expr *
parse_prefix(Parser *p, Level level)
{
	const char *at = p->token->at;

	if (level <= LEVEL_NOT && syntax_accept(p, "NOT"))
		return operation(p, at, "NOT", parse_level(p, LEVEL_NOT), NULL);
	if (syntax_accept(p, "+"))
		return operation(p, at, "+", parse_level(p, LEVEL_SIGN), NULL);
	if (!syntax_accept(p, "-"))
		return parse_postfix(p);
	if (p->token->kind == TOKEN_INTEGER)
		return parse_integer(p, TRUE);
	return operation(p, at, "-", parse_level(p, LEVEL_SIGN), NULL);
}

static const Infix *
next_infix(const Parser *p, Level level)
{
	for (gsize i = 0; i < G_N_ELEMENTS(infixes); i++)
		if (infixes[i].level >= level &&
		    token_is(p->token, infixes[i].token))
			return &infixes[i];
	return NULL;
}

static const Expr *
parse_infix(Parser *p, const Infix *infix, const Expr *left)
{
	const char *at = syntax_take(p)->at, *name = infix->name;

	if (g_str_equal(name, "IS NULL")) {
		name = syntax_accept(p, "NOT") ? "IS NOT NULL" : name;
		syntax_expect(p, "NULL");
		return operation(p, at, name, left, NULL);
	}
	if (g_str_has_suffix(name, " WITH"))
		syntax_expect(p, "WITH");
	return operation(p, at, name, left, parse_level(p, infix->level + 1));
}

/* a < b < c means a < b AND b < c. */
static const Expr *
parse_comparisons(Parser *p, const Infix *infix, const Expr *left)
{
	const Expr *last = parse_infix(p, infix, left), *all = last;

	while ((infix = next_infix(p, LEVEL_COMPARISON))) {
		expr_require_repeatable(p->c, expr_arg(last, 1));
		last = parse_infix(p, infix, expr_arg(last, 1));
		all = operation(p, last->at, "AND", all, last);
	}
	return all;
}

/* An expression that has no operator looser than "level" at its top. */
static const Expr *
parse_level(Parser *p, Level level)
{
	if (++p->depth > CYPHER_MAX_DEPTH)
		cy_exceed(p->c, p->token->at, "the depth of the expression",
			  CYPHER_MAX_DEPTH);

	const Expr *expr = parse_prefix(p, level);
	for (const Infix *infix; (infix = next_infix(p, level));)
		expr = infix->level == LEVEL_COMPARISON ?
			       parse_comparisons(p, infix, expr) :
			       parse_infix(p, infix, expr);
	p->depth--;
	return expr;
}

const Expr *
parse_expr(Parser *p)
{
	return parse_level(p, LEVEL_OR);
}
