/*
 * query/cypher/scope.h - the SELECT that is being built, and its variables
 */
#pragma once

#include "query/cypher/syntax.h"
#include "query/cypher/value.h"

typedef struct {
	GPtrArray *from, *where;
} Select;

/*
 * Edges hold only the ids of their ends. So the view of a vertex is joined only
 * when a property is first asked for, to the SELECT that has the variable.
 */
struct Row {
	Select *select;
	const char *alias; /* NULL until it is joined */
};

/* It binds a name, or, after grouping, an expression that is now a column. */
typedef struct Binding Binding;
struct Binding {
	const char *name;
	const Expr *expr;
	Value value; /* without SQL for a name that grouping has hidden */
	const Binding *earlier;
};

/* A copy can be extended without changing the variables of the original. */
typedef struct {
	Select *select;
	const Binding *bindings;

	/*
	 * SQL forgets the order that WITH or UNWIND gave the rows, so this
	 * bigint[] sorts them again. It may be NULL. Unless "sorted", it orders
	 * only the rows that came from one list.
	 */
	const char *order;
	gboolean sorted;

	gboolean beside_aggregate; /* in an expression that also aggregates */
} Scope;

Select *select_new(Compiler *c);
void select_join(Compiler *c, Select *select, const char *source);
void select_left_join(Compiler *c, Select *select, const char *source,
		      const char *condition);
const char *select_sql(Compiler *c, const Select *select, const char *columns);

/* Adds a value to a subquery's columns, and returns it as seen from outside. */
Value export_column(Compiler *c, GPtrArray *columns, const char *subquery,
		    Value value);

/* A scope for a subquery, in which the variables of "outer" can be used. */
Scope scope_nest(Compiler *c, const Scope *outer);

/* Give either "name" or "expr". */
void scope_bind(Compiler *c, Scope *scope, const char *name, const Expr *expr,
		Value value);

/* These return NULL if there is none. */
const Value *scope_variable(Compiler *c, const Scope *scope, const char *at,
			    const char *name);
const Value *scope_column(const Scope *scope, const Expr *expr);

/* The bindings of names that came after "since", the earliest first. */
GPtrArray *scope_names(Compiler *c, const Scope *scope, const Binding *since);

Value vertex_property(Compiler *c, Value vertex, const char *name);
