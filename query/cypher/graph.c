/*
 * query/cypher/graph.c - reading the graph's catalogue
 */
#include "query/cypher/graph.h"

/* One statement, since every call pays for it. The labels come first. */
static const char catalogue_sql[] =
	"SELECT true, ord, label, source, prefix, id_column,"
	"       array_to_string(properties, ','), array_to_string(types, ','), NULL"
	"  FROM annals_store.graph_labels"
	" UNION ALL "
	"SELECT false, ord, type, source, from_column, to_column, from_label, to_label, joinable"
	"  FROM annals_store.graph_edge_kinds ORDER BY 1 DESC, 2";

/* Returns the number of a new last member. */
static int
set_extend(Set *set)
{
	int member = __builtin_popcountll(*set);

	g_assert(member < SET_SIZE);
	*set |= SET_OF(member);
	return member;
}

static void
add_label(CypherGraph *graph, const PGresult *rows, int row)
{
	graph->labels[set_extend(&graph->all_labels)] = (Label){
		.name = PQgetvalue(rows, row, 2),
		.source = PQgetvalue(rows, row, 3),
		.prefix = PQgetvalue(rows, row, 4),
		.id_column = PQgetvalue(rows, row, 5),
		.properties = g_strsplit(PQgetvalue(rows, row, 6), ",", -1),
		.types = g_strsplit(PQgetvalue(rows, row, 7), ",", -1),
	};
}

static void
add_kind(CypherGraph *graph, const PGresult *rows, int row)
{
	graph->kinds[set_extend(&graph->all_kinds)] = (EdgeKind){
		.type = PQgetvalue(rows, row, 2),
		.source = PQgetvalue(rows, row, 3),
		.from_column = PQgetvalue(rows, row, 4),
		.to_column = PQgetvalue(rows, row, 5),
		.from = set_only(labels_named(graph, PQgetvalue(rows, row, 6))),
		.to = set_only(labels_named(graph, PQgetvalue(rows, row, 7))),
		.joinable = *PQgetvalue(rows, row, 8) == 't',
	};
}

CypherGraph *
cypher_graph_load(Db *db, GError **error)
{
	g_autoptr(CypherGraph) graph = g_new0(CypherGraph, 1);

	graph->rows = PQexec(db_connection(db), catalogue_sql);
	if (!db_check(db, graph->rows, error))
		return NULL;
	for (int row = 0; row < PQntuples(graph->rows); row++)
		if (*PQgetvalue(graph->rows, row, 0) == 't')
			add_label(graph, graph->rows, row);
		else
			add_kind(graph, graph->rows, row);
	return g_steal_pointer(&graph);
}

void
cypher_graph_free(CypherGraph *graph)
{
	set_foreach(i, graph->all_labels) {
		g_strfreev(graph->labels[i].properties);
		g_strfreev(graph->labels[i].types);
	}
	PQclear(graph->rows);
	g_free(graph);
}

Set
labels_named(const CypherGraph *graph, const char *name)
{
	set_foreach(i, graph->all_labels)
		if (g_str_equal(graph->labels[i].name, name))
			return SET_OF(i);
	return 0;
}

const char *
label_property_type(const Label *label, const char *name)
{
	for (int i = 0; label->properties[i]; i++)
		if (g_str_equal(label->properties[i], name))
			return label->types[i + 1];
	return g_str_equal(name, "key") ? "text" : NULL;
}

Set
labels_with_property(const CypherGraph *graph, const char *name)
{
	Set labels = 0;

	set_foreach(i, graph->all_labels)
		if (label_property_type(&graph->labels[i], name))
			labels |= SET_OF(i);
	return labels;
}

Set
kinds_of_type(const CypherGraph *graph, const char *type)
{
	Set kinds = 0;

	set_foreach(i, graph->all_kinds)
		if (g_str_equal(graph->kinds[i].type, type))
			kinds |= SET_OF(i);
	return kinds;
}
