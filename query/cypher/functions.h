/*
 * query/cypher/functions.h - operators, functions and aggregates
 */
#pragma once

#include "query/cypher/syntax.h"
#include "query/cypher/value.h"

/* Refuses a name that is unknown, or arguments that cannot be of its types. */
Value function_apply(Compiler *c, const char *at, const char *name,
		     const Value *args, guint count);

gboolean is_aggregate(const Expr *expr);

/* "order" is the SQL by which collect() sorts, or NULL. */
Value aggregate_apply(Compiler *c, const Expr *call, const Value *args,
		      const char *order);
