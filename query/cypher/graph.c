/*
 * query/cypher/graph.c - reading the graph's catalogue
 */
#include "query/cypher/graph.h"

/* The labels come first. */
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

static CypherGraph *
load(Db *db, GError **error)
{
	g_autoptr(PGresult) rows = PQexec(db_connection(db), catalogue_sql);

	if (!db_check(db, rows, error))
		return NULL;

	CypherGraph *graph = g_new0(CypherGraph, 1);

	for (int row = 0; row < PQntuples(rows); row++)
		if (*PQgetvalue(rows, row, 0) == 't')
			add_label(graph, rows, row);
		else
			add_kind(graph, rows, row);
	graph->rows = g_steal_pointer(&rows);
	return graph;
}

const CypherGraph *
cypher_graph_get(Db *db, GError **error)
{
	static GMutex lock;
	static const CypherGraph *graph;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker =
		g_mutex_locker_new(&lock);

	if (!graph)
		graph = load(db, error);
	return graph;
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
