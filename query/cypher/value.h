/*
 * query/cypher/value.h - Cypher's values, as SQL expressions with static types
 *
 * A value whose type is known has the SQL type that suits it, so PostgreSQL can
 * use its indexes and statistics. Any value also has a form in jsonb, in which
 * it sits in lists and maps and has the type KIND_ANY:
 *
 *	float	a number with at least one decimal place, unlike an integer
 *	vertex	{"": "vertex", "reference": "Author:7"}
 *	edge	{"": "edge", "type": "FIXES", "start": reference, "end": ...}
 *	path	{"": "path", "start": reference, "edges": [...]}
 *
 * No map has the empty key. Cypher's null is SQL's NULL, except inside jsonb.
 */
#pragma once

#include "query/cypher/compiler.h"

/* The schema of the functions that the SQL calls, and their prefix. */
#define RUNTIME "annals_store.cypher_"

typedef enum {
	KIND_NULL,
	KIND_BOOLEAN,
	KIND_INTEGER,
	KIND_FLOAT,
	KIND_STRING,
	KIND_TIME,   /* a string to Cypher, but still a timestamptz in SQL */
	KIND_VERTEX, /* its id if only one label is possible, else a reference
		      */
	KIND_EDGE,   /* from here on they are jsonb */
	KIND_PATH,
	KIND_LIST,
	KIND_MAP,
	KIND_ANY,
} Kind;

typedef struct Type Type;
struct Type {
	Kind kind;
	gboolean
		has_graph; /* it may be, or hold, a vertex, an edge or a path */
	Set labels;	   /* that a vertex may have */
	const Type *item;  /* of a list */
};

typedef struct Row Row;

typedef struct {
	Type type;
	const char *sql; /* it needs no brackets as an operand */
	Row *row;	 /* of a vertex, if that is at hand: see scope.h */
} Value;

Type type_of(Kind kind);
Type type_vertex(Set labels);
Type type_list(Compiler *c, Type item);

/* The narrowest type that has all values of both. */
Type type_union(Compiler *c, Type a, Type b);

const char *type_name(Type type);
const char *type_sql(Compiler *c, Type type);

static inline Value
value_of(Kind kind, const char *sql)
{
	return (Value){ .type = type_of(kind), .sql = sql };
}

/*
 * The same value in the form of a type: one that type_union() gave, a float for
 * an integer, or any type for KIND_ANY, which is then checked as the query
 * runs. A vertex that is cast to the one label that it does not have becomes
 * NULL.
 */
Value value_cast(Compiler *c, Value value, Type type);

/* The same, but it refuses a value that can never be of that type. */
Value value_require(Compiler *c, const char *at, Value value, Type type);

const char *value_json(Compiler *c, Value value);

/* "json" must be of that type. It may be JSON's null. */
Value value_from_json(Compiler *c, const char *json, Type type);

const char *value_reference(Compiler *c, Value vertex);

/* SQL that sorts as Cypher sorts the value. */
const char *value_sort_key(Compiler *c, Value value);
