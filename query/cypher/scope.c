/*
 * query/cypher/scope.c - binding variables, and reading their properties
 */
#include "query/cypher/scope.h"

Select *
select_new(Compiler *c)
{
	Select *select = cy_new(c, Select);

	*select = (Select){ .from = cy_list(c), .where = cy_list(c) };
	return select;
}

void
select_join(Compiler *c, Select *select, const char *source)
{
	cy_add(select->from,
	       cy_format(c, select->from->len ? " CROSS JOIN %s" : " FROM %s",
			 source));
}

void
select_left_join(Compiler *c, Select *select, const char *source,
		 const char *condition)
{
	if (select->from->len == 0)
		select_join(c, select, "(SELECT) one");
	cy_add(select->from,
	       cy_format(c, " LEFT JOIN %s ON %s", source, condition));
}

const char *
select_sql(Compiler *c, const Select *select, const char *columns)
{
	return cy_format(c, "SELECT %s%s%s%s", columns,
			 cy_join(c, select->from, ""),
			 select->where->len ? " WHERE " : "",
			 cy_join(c, select->where, " AND "));
}

Value
export_column(Compiler *c, GPtrArray *columns, const char *subquery,
	      Value value)
{
	cy_add(columns, cy_format(c, "%s AS c%u", value.sql, columns->len + 1));
	return (Value){ .type = value.type,
			.sql = cy_format(c, "%s.c%u", subquery, columns->len) };
}

Scope
scope_nest(Compiler *c, const Scope *outer)
{
	return (Scope){ .select = select_new(c),
			.bindings = outer->bindings,
			.beside_aggregate = outer->beside_aggregate };
}

void
scope_bind(Compiler *c, Scope *scope, const char *name, const Expr *expr,
	   Value value)
{
	Binding *binding = cy_new(c, Binding);

	if (value.type.kind == KIND_VERTEX && !value.row) {
		value.row = cy_new(c, Row);
		value.row->select = scope->select;
	}
	*binding = (Binding){ name, expr, value, scope->bindings };
	scope->bindings = binding;
}

const Value *
scope_variable(Compiler *c, const Scope *scope, const char *at,
	       const char *name)
{
	const Binding *b = scope->bindings;

	while (b && g_strcmp0(b->name, name) != 0)
		b = b->earlier;
	if (b && !b->value.sql)
		cy_refuse(
			c, at,
			"variable \"%s\" has no single value after DISTINCT or beside an aggregate\n"
			"hint: Return it, or the property that you need, as a column of its own.",
			name);
	return b ? &b->value : NULL;
}

const Value *
scope_column(const Scope *scope, const Expr *expr)
{
	const Binding *found = scope->bindings;

	/* openCypher allows a.x + count(*), but not (a.x + 1) + count(*). */
	if (scope->beside_aggregate && expr->kind == EXPR_OPERATOR)
		return NULL;
	while (found && !(found->expr && expr_equal(found->expr, expr)))
		found = found->earlier;
	if (!found)
		return NULL;

	/* A later variable of the same name gives the words another meaning. */
	for (const Binding *b = scope->bindings; b != found; b = b->earlier)
		if (b->name && expr_contains(expr, EXPR_VARIABLE, b->name))
			return NULL;
	return &found->value;
}

GPtrArray *
scope_names(Compiler *c, const Scope *scope, const Binding *since)
{
	GPtrArray *names = cy_list(c);

	for (const Binding *b = scope->bindings; b != since; b = b->earlier)
		if (b->name)
			g_ptr_array_insert(names, 0, (gpointer)b);
	return names;
}

static Type
property_type(const Label *label, const char *name)
{
	const char *sql = label_property_type(label, name);

	if (g_str_equal(sql, "text"))
		return type_of(KIND_STRING);
	if (g_str_equal(sql, "boolean"))
		return type_of(KIND_BOOLEAN);
	return type_of(g_str_has_prefix(sql, "timestamp") ? KIND_TIME :
							    KIND_INTEGER);
}

/* The label has the property, so its name is the catalogue's, and safe in SQL.
 */
static Value
labelled_property(Compiler *c, Value vertex, int number, const char *name)
{
	const Label *label = &c->graph->labels[number];
	Value id = value_cast(c, vertex, type_vertex(SET_OF(number)));
	Value property = { .type = property_type(label, name), .sql = id.sql };

	if (g_str_equal(name, label->id_column))
		return property;
	if (!id.row || !id.row->alias) {
		const char *alias = cy_alias(c, "v");
		const char *source =
			cy_format(c, "%s %s", label->source, alias);
		const char *is_vertex =
			cy_format(c, "%s.%s = %s AND %s.present", alias,
				  label->id_column, id.sql, alias);

		if (!id.row) {
			property.sql =
				cy_format(c, "(SELECT %s.%s FROM %s WHERE %s)",
					  alias, name, source, is_vertex);
			return property;
		}
		select_left_join(c, id.row->select, source, is_vertex);
		id.row->alias = alias;
	}
	property.sql = cy_format(c, "%s.%s", id.row->alias, name);
	return property;
}

Value
vertex_property(Compiler *c, Value vertex, const char *name)
{
	Set labels = vertex.type.labels & labels_with_property(c->graph, name);
	GPtrArray *cases = cy_list(c);
	Type type = type_of(KIND_NULL);
	int only = set_only(vertex.type.labels);

	if (!labels)
		return value_of(KIND_NULL, "NULL::jsonb");
	if (only >= 0)
		return labelled_property(c, vertex, only, name);

	set_foreach(i, labels)
		type = type_union(c, type,
				  property_type(&c->graph->labels[i], name));
	set_foreach(i, labels) {
		Value property = labelled_property(c, vertex, i, name);

		cy_add(cases, cy_format(c, "WHEN '%s' THEN %s",
					c->graph->labels[i].name,
					value_cast(c, property, type).sql));
	}
	return (Value){ .type = type,
			.sql = cy_format(c,
					 "(CASE split_part(%s, ':', 1) %s END)",
					 vertex.sql, cy_join(c, cases, " ")) };
}
