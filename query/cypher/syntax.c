/*
 * query/cypher/syntax.c - making and comparing expressions
 */
#include "query/cypher/syntax.h"

/* Some forms are parsed into a tree that has one operand in several places. */
#define MAX_SIZE 50000

Expr *
expr_new(Compiler *c, ExprKind kind, const char *at, const char *text, ...)
{
	Expr *expr = cy_new(c, Expr);
	const Expr *arg;
	va_list args;

	*expr = (Expr){ .kind = kind, .at = at, .text = text, .size = 1 };
	expr->args = cy_list(c);
	va_start(args, text);
	while ((arg = va_arg(args, const Expr *)))
		expr_add(c, expr, arg);
	va_end(args);
	return expr;
}

void
expr_add(Compiler *c, Expr *expr, const Expr *arg)
{
	cy_add(expr->args, arg);
	expr->depth = MAX(expr->depth, arg->depth + 1);
	expr->size += arg->size;
	if (expr->depth > CYPHER_MAX_DEPTH)
		cy_exceed(c, expr->at, "the depth of the expression",
			  CYPHER_MAX_DEPTH);
	if (expr->size > MAX_SIZE)
		cy_exceed(c, expr->at, "the number of terms in the expression",
			  MAX_SIZE);
}

static gboolean
has_text(const Expr *expr, const char *text)
{
	return expr->kind == EXPR_CALL ?
		       g_ascii_strcasecmp(expr->text, text) == 0 :
		       g_strcmp0(expr->text, text) == 0;
}

gboolean
expr_equal(const Expr *a, const Expr *b)
{
	if (a->kind != b->kind || a->size != b->size ||
	    a->args->len != b->args->len || a->distinct != b->distinct ||
	    !has_text(a, b->text))
		return FALSE;
	for (guint i = 0; i < a->args->len; i++)
		if (!expr_equal(expr_arg(a, i), expr_arg(b, i)))
			return FALSE;
	return TRUE;
}

gboolean
expr_is_operator(const Expr *expr, const char *name)
{
	return expr->kind == EXPR_OPERATOR && has_text(expr, name);
}

gboolean
expr_contains(const Expr *expr, ExprKind kind, const char *text)
{
	if (expr->kind == kind && has_text(expr, text))
		return TRUE;
	for (guint i = 0; i < expr->args->len; i++)
		if (expr_contains(expr_arg(expr, i), kind, text))
			return TRUE;
	return FALSE;
}

void
expr_require_repeatable(Compiler *c, const Expr *expr)
{
	if (expr_contains(expr, EXPR_CALL, "rand"))
		cy_refuse(c, expr->at,
			  "rand() is not supported here\n"
			  "hint: Compute the value first, in WITH.");
}
