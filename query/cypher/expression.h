/*
 * query/cypher/expression.h - from an expression to a typed piece of SQL
 */
#pragma once

#include "query/cypher/scope.h"

/* It may add joins to the SELECTs that the variables belong to. */
Value compile_expr(Compiler *c, const Scope *scope, const Expr *expr);

/* The value of each of its arguments. */
Value *compile_args(Compiler *c, const Scope *scope, const Expr *expr);

/* Boolean SQL. Only here may the expression be a pattern. */
const char *compile_condition(Compiler *c, const Scope *scope,
			      const Expr *expr);

/*
 * Gives the scope a row for each item of a list, and binds "name" to the item.
 * Returns the SQL for its position.
 */
const char *unwind_list(Compiler *c, Scope *scope, const char *at, Value list,
			const char *name);
