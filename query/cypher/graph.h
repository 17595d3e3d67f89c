/*
 * query/cypher/graph.h - the labels and edges that Cypher can name
 *
 * They are the rows of graph_labels and graph_edge_kinds, whose comments
 * explain the fields.
 */
#pragma once

#include "common/db/db.h"

/* A bit for each label, or for each kind of edge, by its place in the graph. */
typedef guint64 Set;

#define SET_SIZE 64
#define SET_OF(member) ((Set)1 << (member))

#define set_foreach(member, set)                                               \
	for (int member = 0; member < SET_SIZE; member++)                      \
		if ((set)&SET_OF(member))

typedef struct {
	const char *name, *prefix, *source, *id_column;
	GStrv properties;
	GStrv types; /* of id_column, then of the properties */
} Label;

typedef struct {
	const char *type, *source, *from_column, *to_column;
	int from, to; /* labels */
	gboolean joinable;
} EdgeKind;

typedef struct {
	Label labels[SET_SIZE];
	EdgeKind kinds[SET_SIZE];
	Set all_labels, all_kinds;
	PGresult *rows; /* owns the strings */
} CypherGraph;

/*
 * Only migrations write the catalogue, so it is the same in every project, and
 * a process reads it once. This prepares no statement.
 */
const CypherGraph *cypher_graph_get(Db *db, GError **error);

/* Each of these is empty for a name that the graph does not have. */
Set labels_named(const CypherGraph *graph, const char *name);
Set labels_with_property(const CypherGraph *graph, const char *name);
Set kinds_of_type(const CypherGraph *graph, const char *type);

/* The SQL type of a property, or NULL if the label does not have it. */
const char *label_property_type(const Label *label, const char *name);

/* The member of a set that has exactly one; else -1. */
static inline int
set_only(Set set)
{
	return __builtin_popcountll(set) == 1 ? __builtin_ctzll(set) : -1;
}
