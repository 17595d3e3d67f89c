/*
 * query/cypher/value.c - types, and the conversions between their forms
 */
#include "query/cypher/value.h"

/* The names are those that cypher_type() gives. */
static const struct {
	const char *name, *sql;
} kinds[] = {
	[KIND_NULL] = { "null", "jsonb" },
	[KIND_BOOLEAN] = { "boolean", "boolean" },
	[KIND_INTEGER] = { "integer", "bigint" },
	[KIND_FLOAT] = { "float", "float8" },
	[KIND_STRING] = { "string", "text" },
	[KIND_TIME] = { "string", "timestamptz" },
	[KIND_VERTEX] = { "vertex", "text" },
	[KIND_EDGE] = { "edge", "jsonb" },
	[KIND_PATH] = { "path", "jsonb" },
	[KIND_LIST] = { "list", "jsonb" },
	[KIND_MAP] = { "map", "jsonb" },
	[KIND_ANY] = { "any value", "jsonb" },
};

Type
type_of(Kind kind)
{
	return (Type){ kind,
		       .has_graph = kind == KIND_EDGE || kind == KIND_PATH };
}

Type
type_vertex(Set labels)
{
	return (Type){ KIND_VERTEX, .has_graph = TRUE, .labels = labels };
}

static Type
without_time(Type type)
{
	return type.kind == KIND_TIME ? type_of(KIND_STRING) : type;
}

Type
type_list(Compiler *c, Type item)
{
	Type *copy = cy_new(c, Type);

	*copy = without_time(item);
	return (Type){ KIND_LIST, .has_graph = item.has_graph, .item = copy };
}

Type
type_union(Compiler *c, Type a, Type b)
{
	if (a.kind == KIND_NULL || b.kind == KIND_NULL)
		return a.kind == KIND_NULL ? b : a;
	if (a.kind != b.kind) {
		a = without_time(a);
		b = without_time(b);
	}
	if (a.kind == KIND_LIST && b.kind == KIND_LIST)
		return type_list(c, type_union(c, *a.item, *b.item));
	return (Type){ a.kind == b.kind ? a.kind : KIND_ANY,
		       .has_graph = a.has_graph || b.has_graph,
		       .labels = a.labels | b.labels };
}

const char *
type_name(Type type)
{
	return kinds[type.kind].name;
}

/* NULL unless it is a vertex that can have only one label. */
static const Label *
only_label(Compiler *c, Type type)
{
	int only = type.kind == KIND_VERTEX ? set_only(type.labels) : -1;

	return only < 0 ? NULL : &c->graph->labels[only];
}

const char *
type_sql(Compiler *c, Type type)
{
	const Label *label = only_label(c, type);

	return label ? label->types[0] : kinds[type.kind].sql;
}

const char *
value_reference(Compiler *c, Value vertex)
{
	const Label *label = only_label(c, vertex.type);

	return label ? cy_format(c, "('%s:' || %s::text)", label->name,
				 vertex.sql) :
		       vertex.sql;
}

static const char *
cast_vertex(Compiler *c, Value vertex, Type type)
{
	const char *reference = value_reference(c, vertex);
	const Label *label = only_label(c, type);

	if (!label)
		return reference;
	return cy_format(
		c,
		"(CASE WHEN starts_with(%s, '%s:') THEN substr(%s, %zu)::%s END)",
		reference, label->name, reference, strlen(label->name) + 2,
		label->types[0]);
}

const char *
value_json(Compiler *c, Value value)
{
	switch (value.type.kind) {
	case KIND_BOOLEAN:
	case KIND_INTEGER:
	case KIND_STRING:
	case KIND_TIME:
		return cy_format(c, "to_jsonb(%s)", value.sql);
	case KIND_FLOAT:
		return cy_format(c, RUNTIME "float(%s)", value.sql);
	case KIND_VERTEX:
		return cy_format(c, RUNTIME "vertex(%s)",
				 value_reference(c, value));
	default:
		return value.sql;
	}
}

Value
value_from_json(Compiler *c, const char *json, Type type)
{
	Value value = { .type = type };

	if (type.kind == KIND_STRING) {
		value.sql = cy_format(c, "(%s #>> '{}')", json);
	} else if (type.kind == KIND_VERTEX) {
		value.type.labels = c->graph->all_labels;
		value.sql = cy_format(c, "(%s ->> 'reference')", json);
		return value_cast(c, value, type);
	} else {
		value.sql = cy_format(c, "nullif(%s, 'null')::%s", json,
				      type_sql(c, type));
	}
	return value;
}

static Value
cast_checked(Compiler *c, Value any, Type type)
{
	const char *json =
		cy_format(c, RUNTIME "as(%s, '%s'%s)", any.sql, type_name(type),
			  type.kind == KIND_FLOAT ? ", 'integer'" : "");

	if (type.kind == KIND_LIST)
		type = type_list(c, any.type);
	if (type.kind == KIND_MAP)
		type.has_graph = any.type.has_graph;
	return value_from_json(c, json, type);
}

Value
value_cast(Compiler *c, Value value, Type type)
{
	Kind from = value.type.kind;
	Value cast = { .type = type, .sql = value.sql };

	if (from == KIND_NULL)
		cast.sql = cy_format(c, "NULL::%s", type_sql(c, type));
	else if (type.kind == KIND_ANY)
		cast.sql = value_json(c, value);
	else if (from == KIND_ANY)
		return cast_checked(c, value, type);
	else if (from == KIND_TIME && type.kind == KIND_STRING)
		cast.sql = cy_format(c, "(to_json(%s) #>> '{}')", value.sql);
	else if (from == KIND_INTEGER && type.kind == KIND_FLOAT)
		cast.sql = cy_format(c, "%s::float8", value.sql);
	else if (from == KIND_VERTEX && value.type.labels != type.labels)
		cast.sql = cast_vertex(c, value, type);
	else
		cast.row = value.row;
	return cast;
}

Value
value_require(Compiler *c, const char *at, Value value, Type type)
{
	if (value.type.kind == type.kind)
		return value;
	if (value.type.kind != KIND_NULL && value.type.kind != KIND_ANY)
		cy_refuse(c, at, "wrong type: expected %s, but found %s",
			  type_name(type), type_name(value.type));
	return value_cast(c, value, type);
}

const char *
value_sort_key(Compiler *c, Value value)
{
	if (value.type.kind == KIND_STRING)
		return cy_format(c, "%s COLLATE \"C\"", value.sql);
	if (value.type.kind > KIND_VERTEX)
		return cy_format(c, RUNTIME "sort_key(%s)", value.sql);
	return value.sql;
}
