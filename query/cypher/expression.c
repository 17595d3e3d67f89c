/*
 * query/cypher/expression.c - compiling each kind of expression
 */
#include "query/cypher/expression.h"

#include "common/text/nearest.h"
#include "query/cypher/functions.h"
#include "query/cypher/match.h"

static Value
compile_variable(Compiler *c, const Scope *scope, const Expr *expr)
{
	const Value *value = scope_variable(c, scope, expr->at, expr->text);
	Nearest nearest = { .wanted = expr->text };

	if (value)
		return *value;
	for (const Binding *b = scope->bindings; b; b = b->earlier)
		if (b->name)
			nearest_offer(&nearest, b->name);
	cy_refuse(
		c, expr->at, "variable \"%s\" is not defined\nhint: %s",
		expr->text,
		nearest.best && nearest_is_close(&nearest) ?
			cy_format(c, "Did you mean \"%s\"?", nearest.best) :
			"After WITH, only the variables that it lists remain.");
}

Value *
compile_args(Compiler *c, const Scope *scope, const Expr *expr)
{
	Value *args = cy_alloc(c, (expr->args->len + 1) * sizeof *args);

	for (guint i = 0; i < expr->args->len; i++)
		args[i] = compile_expr(c, scope, expr_arg(expr, i));
	return args;
}

static Type
common_type(Compiler *c, const Value *values, guint count)
{
	Type type = type_of(KIND_NULL);

	for (guint i = 0; i < count; i++)
		type = type_union(c, type, values[i].type);
	return type;
}

static const char *
join_as(Compiler *c, const Value *values, guint count, Type type)
{
	GPtrArray *pieces = cy_list(c);

	for (guint i = 0; i < count; i++)
		cy_add(pieces, value_cast(c, values[i], type).sql);
	return cy_join(c, pieces, ", ");
}

/* Lists and maps */

static Value
list_of(Compiler *c, const Value *items, guint count)
{
	return (Value){ .type = type_list(c, common_type(c, items, count)),
			.sql = cy_format(
				c, "to_jsonb(ARRAY[%s]::jsonb[])",
				join_as(c, items, count, type_of(KIND_ANY))) };
}

static Value
compile_map(Compiler *c, const Scope *scope, const Expr *expr)
{
	const Value *args = compile_args(c, scope, expr);
	guint count = expr->args->len;
	GPtrArray *keys = cy_list(c), *values = cy_list(c);

	for (guint i = 0; i < count; i += 2) {
		cy_add(keys, args[i].sql);
		cy_add(values, value_json(c, args[i + 1]));
	}
	return (Value){
		.type = { KIND_MAP,
			  .has_graph = common_type(c, args, count).has_graph },
		.sql = cy_format(
			c, RUNTIME "map(ARRAY[%s]::text[], ARRAY[%s]::jsonb[])",
			cy_join(c, keys, ", "), cy_join(c, values, ", "))
	};
}

static Value
require_list(Compiler *c, const char *at, Value value)
{
	return value_require(c, at, value, type_list(c, type_of(KIND_NULL)));
}

const char *
unwind_list(Compiler *c, Scope *scope, const char *at, Value list,
	    const char *name)
{
	const char *alias = cy_alias(c, "u");

	list = require_list(c, at, list);
	select_join(
		c, scope->select,
		cy_format(
			c,
			"jsonb_array_elements(%s) WITH ORDINALITY %s (item, n)",
			list.sql, alias));
	scope_bind(c, scope, name, NULL,
		   value_from_json(c, cy_format(c, "%s.item", alias),
				   *list.type.item));
	return cy_format(c, "%s.n", alias);
}

/* A loop over a list, in a subquery that computes the list once. */
typedef struct {
	Select *outer; /* has no row if the list is null */
	Value list;
	Scope scope; /* of the body */
} Loop;

static Loop
loop_begin(Compiler *c, const Scope *scope, const Expr *expr)
{
	const Expr *source = expr_arg(expr, 1);
	Value list =
		require_list(c, source->at, compile_expr(c, scope, source));
	const char *alias = cy_alias(c, "l");
	Loop loop = { select_new(c), list, scope_nest(c, scope) };

	select_join(c, loop.outer,
		    cy_format(c, "(SELECT %s AS list OFFSET 0) %s", list.sql,
			      alias));
	loop.list.sql = cy_format(c, "%s.list", alias);
	cy_add(loop.outer->where,
	       cy_format(c, "%s IS NOT NULL", loop.list.sql));
	return loop;
}

static Value
loop_end(Compiler *c, const Loop *loop, Type type, const char *sql)
{
	return (Value){ .type = type,
			.sql = cy_format(c, "(%s)",
					 select_sql(c, loop->outer, sql)) };
}

static Value
compile_for_each(Compiler *c, const Scope *scope, const Expr *expr)
{
	Loop loop = loop_begin(c, scope, expr);
	Scope *body = &loop.scope;
	const char *position = unwind_list(c, body, expr->at, loop.list,
					   expr_arg(expr, 0)->text);

	cy_add(body->select->where,
	       compile_condition(c, body, expr_arg(expr, 2)));

	Value result = compile_expr(c, body, expr_arg(expr, 3));
	return loop_end(
		c, &loop, type_list(c, result.type),
		cy_format(c, "to_jsonb(ARRAY(%s ORDER BY %s))",
			  select_sql(c, body->select, value_json(c, result)),
			  position));
}

static Value
compile_quantifier(Compiler *c, const Scope *scope, const Expr *expr)
{
	Loop loop = loop_begin(c, scope, expr);
	const char *test = g_str_equal(expr->text, "all")  ? "(true = ALL " :
			   g_str_equal(expr->text, "any")  ? "(true = ANY " :
			   g_str_equal(expr->text, "none") ? "(false = ALL " :
							     RUNTIME
				   "single(ARRAY";

	unwind_list(c, &loop.scope, expr->at, loop.list,
		    expr_arg(expr, 0)->text);

	const char *outcome =
		compile_condition(c, &loop.scope, expr_arg(expr, 2));
	return loop_end(c, &loop, type_of(KIND_BOOLEAN),
			cy_format(c, "%s(%s))", test,
				  select_sql(c, loop.scope.select, outcome)));
}

/* The accumulator's type can change with each step, so it is left unknown. */
static Value
compile_reduce(Compiler *c, const Scope *scope, const Expr *expr)
{
	Loop loop = loop_begin(c, scope, expr);
	Value first = compile_expr(c, scope, expr_arg(expr, 3));
	const char *steps = cy_alias(c, "r"), *list = loop.list.sql;
	Type type = { KIND_ANY, .has_graph = first.type.has_graph };
	Scope *body = &loop.scope;

	select_join(c, body->select, steps);
	cy_add(body->select->where,
	       cy_format(c, "%s.n < jsonb_array_length(%s)", steps, list));
	scope_bind(c, body, expr_arg(expr, 2)->text, NULL,
		   (Value){ .type = type,
			    .sql = cy_format(c, "%s.total", steps) });
	scope_bind(c, body, expr_arg(expr, 0)->text, NULL,
		   value_from_json(c, cy_format(c, "(%s -> %s.n)", list, steps),
				   *loop.list.type.item));

	Value next = compile_expr(c, body, expr_arg(expr, 4));
	const char *step = select_sql(
		c, body->select,
		cy_format(c, "%s.n + 1, %s", steps, value_json(c, next)));
	type.has_graph |= next.type.has_graph;
	return loop_end(
		c, &loop, type,
		cy_format(
			c,
			"(WITH RECURSIVE %s (n, total) AS (SELECT 0, %s UNION ALL %s)"
			" SELECT total FROM %s ORDER BY n DESC LIMIT 1)",
			steps, value_json(c, first), step, steps));
}

/* Patterns */

static void
refuse_new_variables(Compiler *c, const Scope *scope, const Expr *pattern)
{
	for (guint i = 0; i < pattern->args->len; i++) {
		const Expr *part = expr_arg(pattern, i);

		if (part->kind == EXPR_VARIABLE &&
		    !scope_variable(c, scope, part->at, part->text))
			cy_refuse(
				c, part->at,
				"variable \"%s\" is not defined, and a condition cannot define it\n"
				"hint: Leave out the name, or write EXISTS { MATCH ... }.",
				part->text);
	}
}

static Value
compile_subquery(Compiler *c, const Scope *scope, const Expr *expr)
{
	Scope inner = scope_nest(c, scope);

	if (expr->kind == EXPR_PATTERN)
		refuse_new_variables(c, scope, expr);
	compile_match(c, &inner, expr->match);
	if (expr->kind == EXPR_COUNT)
		return value_of(
			KIND_INTEGER,
			cy_format(c, "(%s)",
				  select_sql(c, inner.select, "count(*)")));
	if (expr->kind != EXPR_COLLECT)
		return value_of(KIND_BOOLEAN,
				cy_format(c, "EXISTS (%s)",
					  select_sql(c, inner.select, "")));

	Value result = compile_expr(c, &inner, expr_arg(expr, 0));
	return (Value){ .type = type_list(c, result.type),
			.sql = cy_format(c, "to_jsonb(ARRAY(%s))",
					 select_sql(c, inner.select,
						    value_json(c, result))) };
}

const char *
compile_condition(Compiler *c, const Scope *scope, const Expr *expr)
{
	Value value = expr->kind == EXPR_PATTERN ?
			      compile_subquery(c, scope, expr) :
			      compile_expr(c, scope, expr);

	return value_require(c, expr->at, value, type_of(KIND_BOOLEAN)).sql;
}

/* Operators */

static Value
compile_logic(Compiler *c, const Scope *scope, const Expr *expr)
{
	Value args[2];

	for (guint i = 0; i < expr->args->len; i++)
		args[i] = value_of(
			KIND_BOOLEAN,
			compile_condition(c, scope, expr_arg(expr, i)));
	return function_apply(c, expr->at, expr->text, args, expr->args->len);
}

/* As an array, where that can lead to an index. */
static Value
compile_in(Compiler *c, const Scope *scope, const Expr *expr)
{
	const Expr *list = expr_arg(expr, 1);
	guint count = list->args->len;
	const Value *items =
		list->kind == EXPR_LIST ? compile_args(c, scope, list) : NULL;
	Value args[] = { compile_expr(c, scope, expr_arg(expr, 0)),
			 items ? list_of(c, items, count) :
				 compile_expr(c, scope, list) };
	Type type = args[0].type;

	if ((type.kind != KIND_INTEGER && type.kind != KIND_STRING) ||
	    !args[1].type.item || args[1].type.item->kind != type.kind)
		return function_apply(c, expr->at, "IN", args, 2);

	const char *array =
		items ? cy_format(c, "ARRAY[%s]",
				  join_as(c, items, count, type)) :
			cy_format(c, RUNTIME "texts(%s)", args[1].sql);
	return value_of(KIND_BOOLEAN,
			cy_format(c, "(%s = ANY (%s::%s[]))", args[0].sql,
				  array, type_sql(c, type)));
}

/* The first day of "2024", "2024-03" or "2024-03-05"; NULL for other text. */
static const char *
first_day(Compiler *c, const char *text)
{
	gsize size = strlen(text);

	if (size != 4 && size != 7 && size != 10)
		return NULL;

	const char *day = cy_format(c, "%s%s", text, &"-01-01"[size - 4]);
	for (int i = 0; day[i]; i++)
		if (i == 4 || i == 7 ? day[i] != '-' : !g_ascii_isdigit(day[i]))
			return NULL;
	return g_date_valid_dmy(strtol(day + 8, NULL, 10),
				strtol(day + 5, NULL, 10),
				strtol(day, NULL, 10)) ?
		       day :
		       NULL;
}

static void
note_backspace(Compiler *c, const Expr *regex)
{
	if (regex->kind == EXPR_STRING &&
	    (strchr(regex->text, '\b') || strstr(regex->text, "\\b")))
		cy_note(c, regex->at,
			"\\b is a backspace, as in PostgreSQL: for the edge of a word, write \\\\y");
}

static Value
compile_operator(Compiler *c, const Scope *scope, const Expr *expr)
{
	static const char *const logic[] = { "AND", "OR", "XOR", "NOT", NULL };
	static const char *const order[] = { "<", "<=", ">", ">=", NULL };
	const char *name = expr->text, *day;

	if (g_strv_contains(logic, name))
		return compile_logic(c, scope, expr);
	if (g_str_equal(name, "IN"))
		return compile_in(c, scope, expr);
	if (g_str_equal(name, "=~"))
		note_backspace(c, expr_arg(expr, 1));

	/*
	 * The text of a time sorts after a date that it begins with. Comparing
	 * it with the date's midnight gives the same, and can use an index.
	 */
	Value *args = compile_args(c, scope, expr);
	if (g_strv_contains(order, name) && args[0].type.kind == KIND_TIME &&
	    expr_arg(expr, 1)->kind == EXPR_STRING &&
	    (day = first_day(c, expr_arg(expr, 1)->text))) {
		args[1] = value_of(KIND_TIME, cy_format(c, "%s::timestamptz",
							cy_parameter(c, day)));
		name = *name == '<' ? "<" : ">=";
	}
	return function_apply(c, expr->at, name, args, expr->args->len);
}

static Value
compile_property(Compiler *c, const Scope *scope, const Expr *expr)
{
	Value owner = compile_expr(c, scope, expr_arg(expr, 0));

	switch (owner.type.kind) {
	case KIND_VERTEX:
		expr_require_repeatable(c, expr);
		if (!(owner.type.labels &
		      labels_with_property(c->graph, expr->text)))
			cy_note(c, expr->at,
				"no such vertex has that property, so it is always null: get_ontology lists the properties");
		return vertex_property(c, owner, expr->text);
	case KIND_NULL:
	case KIND_EDGE:
		return value_of(KIND_NULL, "NULL::jsonb");
	case KIND_MAP:
	case KIND_ANY:
		return function_apply(
			c, expr->at, "[]",
			(Value[]){ owner,
				   value_of(KIND_STRING,
					    cy_parameter(c, expr->text)) },
			2);
	default:
		cy_refuse(c, expr->at,
			  "wrong type: %s values have no property \"%s\"",
			  type_name(owner.type), expr->text);
	}
}

static Value
compile_has_label(Compiler *c, const Scope *scope, const Expr *expr)
{
	Value owner = compile_expr(c, scope, expr_arg(expr, 0));

	/* The planner would take the general test for one that few rows pass.
	 */
	if (owner.type.kind == KIND_VERTEX &&
	    owner.type.labels == labels_named(c->graph, expr->text))
		return value_of(KIND_BOOLEAN,
				cy_format(c, "nullif(%s IS NOT NULL, false)",
					  owner.sql));

	Value args[] = { function_apply(c, expr->at, "label", &owner, 1),
			 value_of(KIND_STRING, cy_parameter(c, expr->text)) };
	return function_apply(c, expr->at, "=", args, 2);
}

static Value
compile_case(Compiler *c, const Scope *scope, const Expr *expr)
{
	guint whens = expr->args->len / 2;
	Value *results = cy_alloc(c, (whens + 1) * sizeof *results);
	GPtrArray *cases = cy_list(c);

	for (guint i = 0; i <= whens; i++)
		results[i] = compile_expr(
			c, scope, expr_arg(expr, MIN(2 * i + 1, 2 * whens)));

	Type type = common_type(c, results, whens + 1);
	for (guint i = 0; i < whens; i++)
		cy_add(cases,
		       cy_format(c, "WHEN %s THEN %s",
				 compile_condition(c, scope,
						   expr_arg(expr, 2 * i)),
				 value_cast(c, results[i], type).sql));
	return (Value){ .type = type,
			.sql = cy_format(
				c, "(CASE %s ELSE %s END)",
				cy_join(c, cases, " "),
				value_cast(c, results[whens], type).sql) };
}

/* Calls */

static Value
compile_exists(Compiler *c, const Scope *scope, const Expr *call)
{
	const Expr *arg = call->args->len == 1 ? expr_arg(call, 0) : call;

	if (arg->kind == EXPR_PATTERN)
		return compile_subquery(c, scope, arg);
	if (arg->kind != EXPR_PROPERTY)
		cy_refuse(c, call->at,
			  "exists() takes a pattern or a property");
	return function_apply(c, call->at, "IS NOT NULL",
			      compile_args(c, scope, call), 1);
}

static Value
compile_call(Compiler *c, const Scope *scope, const Expr *call)
{
	guint count = call->args->len;

	if (is_aggregate(call))
		cy_refuse(
			c, call->at,
			"the aggregate %s() cannot be used here\n"
			"hint: Make it a column of WITH or RETURN, and use that column's name.",
			call->text);
	if (call->distinct)
		cy_refuse(c, call->at, "DISTINCT is only for aggregates");
	if (g_ascii_strcasecmp(call->text, "exists") == 0)
		return compile_exists(c, scope, call);

	const Value *args = compile_args(c, scope, call);
	if (g_ascii_strcasecmp(call->text, "coalesce") != 0)
		return function_apply(c, call->at, call->text, args, count);
	if (count == 0)
		cy_refuse(c, call->at, "coalesce() needs an argument");

	Type type = common_type(c, args, count);
	return (Value){ .type = type,
			.sql = cy_format(c, "coalesce(%s)",
					 join_as(c, args, count, type)) };
}

/* With a cast, since ORDER BY takes a bare constant for a column's number. */
static Value
constant(Compiler *c, Kind kind, const char *text)
{
	return value_of(kind, cy_format(c, "'%s'::%s", text,
					type_sql(c, type_of(kind))));
}

Value
compile_expr(Compiler *c, const Scope *scope, const Expr *expr)
{
	const Value *column = scope_column(scope, expr);

	if (column)
		return *column;
	switch (expr->kind) {
	case EXPR_NULL:
		return value_of(KIND_NULL, "NULL::jsonb");
	case EXPR_BOOLEAN:
		return constant(c, KIND_BOOLEAN, expr->text);
	case EXPR_INTEGER:
		return constant(c, KIND_INTEGER, expr->text);
	case EXPR_FLOAT:
		return constant(c, KIND_FLOAT, expr->text);
	case EXPR_STRING:
		return value_of(KIND_STRING, cy_parameter(c, expr->text));
	case EXPR_VARIABLE:
		return compile_variable(c, scope, expr);
	case EXPR_LIST:
		return list_of(c, compile_args(c, scope, expr),
			       expr->args->len);
	case EXPR_MAP:
		return compile_map(c, scope, expr);
	case EXPR_PROPERTY:
		return compile_property(c, scope, expr);
	case EXPR_HAS_LABEL:
		return compile_has_label(c, scope, expr);
	case EXPR_OPERATOR:
		return compile_operator(c, scope, expr);
	case EXPR_CALL:
		return compile_call(c, scope, expr);
	case EXPR_CASE:
		return compile_case(c, scope, expr);
	case EXPR_FOR_EACH:
		return compile_for_each(c, scope, expr);
	case EXPR_QUANTIFIER:
		return compile_quantifier(c, scope, expr);
	case EXPR_REDUCE:
		return compile_reduce(c, scope, expr);
	case EXPR_PATTERN:
		cy_refuse(
			c, expr->at,
			"a pattern is only a condition, and has no value\n"
			"hint: Write EXISTS { ... }, COUNT { ... } or [... | value].");
	default:
		return compile_subquery(c, scope, expr);
	}
}
