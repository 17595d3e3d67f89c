/*
 * query/cypher/clauses.c - the chain of clauses, UNION, and the result's
 * columns
 */
#include "query/cypher/clauses.h"

#include "query/cypher/expression.h"
#include "query/cypher/match.h"
#include "query/cypher/projection.h"

/* What a RETURN, or a UNION of them, gives. */
typedef struct {
	const Clause *clause;
	Select *select;
	GPtrArray *columns; /* of Binding */
} Result;

static const Binding *
column_at(const Result *result, guint i)
{
	return result->columns->pdata[i];
}

static void
compile_optional(Compiler *c, Scope *scope, const Clause *match)
{
	Scope inner = scope_nest(c, scope);
	GPtrArray *columns = cy_list(c);
	const char *alias = cy_alias(c, "o");

	compile_match(c, &inner, match);

	const GPtrArray *names = scope_names(c, &inner, scope->bindings);
	for (guint i = 0; i < names->len; i++) {
		const Binding *b = names->pdata[i];

		scope_bind(c, scope, b->name, NULL,
			   export_column(c, columns, alias, b->value));
	}
	select_left_join(c, scope->select,
			 cy_format(c, "LATERAL (%s) %s",
				   select_sql(c, inner.select,
					      cy_join(c, columns, ", ")),
				   alias),
			 "true");
}

static void
compile_unwind(Compiler *c, Scope *scope, const Item *item)
{
	const char *at = item->expr->at;

	if (scope_variable(c, scope, at, item->name))
		cy_refuse(c, at, "variable \"%s\" is already defined",
			  item->name);

	const char *position = unwind_list(
		c, scope, at, compile_expr(c, scope, item->expr), item->name);
	scope->order = scope->order ? cy_format(c, "(%s || %s)", scope->order,
						position) :
				      cy_format(c, "ARRAY[%s]", position);
}

static void
compile_clause(Compiler *c, Scope *scope, const Clause *clause)
{
	switch (clause->kind) {
	case CLAUSE_MATCH:
		if (clause->optional)
			compile_optional(c, scope, clause);
		else
			compile_match(c, scope, clause);
		scope->sorted &= scope->order != NULL;
		break;
	case CLAUSE_UNWIND:
		compile_unwind(c, scope, clause->items->pdata[0]);
		break;
	default:
		*scope = compile_projection(c, scope, clause);
	}
}

/* UNION */

static void
check_same_names(Compiler *c, const Result *first, const Result *other)
{
	gboolean same = first->columns->len == other->columns->len;

	for (guint i = 0; same && i < first->columns->len; i++)
		same = g_str_equal(column_at(first, i)->name,
				   column_at(other, i)->name);
	if (!same)
		cy_refuse(
			c, other->clause->at,
			"the parts of a UNION must return the same names in the same order\n"
			"hint: Name the columns with AS.");
}

static Result
unite(Compiler *c, const Result *a, const Result *b, gboolean all)
{
	Result both = { a->clause, select_new(c), cy_list(c) };
	GPtrArray *left = cy_list(c), *right = cy_list(c);
	const char *alias = cy_alias(c, "p");

	check_same_names(c, a, b);
	for (guint i = 0; i < a->columns->len; i++) {
		Value x = column_at(a, i)->value, y = column_at(b, i)->value;
		Type type = type_union(c, x.type, y.type);
		Binding *column = cy_new(c, Binding);

		column->name = column_at(a, i)->name;
		column->value =
			export_column(c, left, alias, value_cast(c, x, type));
		cy_add(right, value_cast(c, y, type).sql);
		cy_add(both.columns, column);
	}
	select_join(c, both.select,
		    cy_format(c, "(%s UNION%s %s) %s",
			      select_sql(c, a->select, cy_join(c, left, ", ")),
			      all ? " ALL" : "",
			      select_sql(c, b->select, cy_join(c, right, ", ")),
			      alias));
	return both;
}

/* The columns that SQL sees */

static const char *
printed(Compiler *c, Value value, gboolean annotated)
{
	const char *json = value_json(c, value);

	if (!value.type.has_graph)
		return json;
	return cy_format(c, RUNTIME "print(%s, %s", json,
			 annotated ? "true)" : "false)::jsonb");
}

/*
 * jsonb prints as agtype does, and sorts numbers as numbers. An integer is more
 * use as itself, and prints the same.
 */
static const char *
column_sql(Compiler *c, Value value, ColumnForm form)
{
	Kind kind = value.type.kind;

	if (form != COLUMN_JSON && kind == KIND_INTEGER)
		return value.sql;
	if (form != COLUMN_PLAIN)
		return printed(c, value, form == COLUMN_AGTYPE);
	if (kind == KIND_STRING || kind == KIND_BOOLEAN)
		return value.sql;
	return cy_format(c,
			 kind == KIND_FLOAT ? "%s::numeric" : "(%s #>> '{}')",
			 printed(c, value, FALSE));
}

static const Binding *
column_named(const Result *result, const char *name)
{
	for (guint i = 0; i < result->columns->len; i++)
		if (g_str_equal(column_at(result, i)->name, name))
			return column_at(result, i);
	return NULL;
}

static const char *
result_sql(Compiler *c, const Result *result, const GArray *declared)
{
	const CypherColumn *columns = (const CypherColumn *)declared->data;
	GPtrArray *pieces = cy_list(c);

	/* Implementations differ on the order of *, so there names decide. */
	gboolean by_name = result->clause->star;

	if (result->columns->len != declared->len)
		cy_refuse(c, result->clause->at,
			  "RETURN has %u columns, but AS (...) declares %u",
			  result->columns->len, declared->len);
	for (guint i = 0; i < declared->len; i++)
		by_name &= column_named(result, columns[i].name) != NULL;
	for (guint i = 0; i < declared->len; i++) {
		const Binding *column =
			by_name ? column_named(result, columns[i].name) :
				  column_at(result, i);
		const char *sql = column_sql(c, column->value, columns[i].form);

		cy_add(pieces, columns[i].sql_type ?
				       cy_format(c, "CAST(%s AS %s)", sql,
						 columns[i].sql_type) :
				       sql);
	}
	return select_sql(c, result->select, cy_join(c, pieces, ", "));
}

const char *
query_sql(Compiler *c, const Query *query, const GArray *columns)
{
	Scope scope = { .select = select_new(c), .sorted = TRUE };
	Result result = { 0 };

	for (guint i = 0; i < query->clauses->len; i++) {
		const Clause *clause = query->clauses->pdata[i];

		compile_clause(c, &scope, clause);
		if (clause->kind != CLAUSE_RETURN)
			continue;

		Result part = { clause, scope.select,
				scope_names(c, &scope, NULL) };
		result = result.clause ?
				 unite(c, &result, &part, query->union_all) :
				 part;
		scope = (Scope){ .select = select_new(c), .sorted = TRUE };
	}
	return result_sql(c, &result, columns);
}
