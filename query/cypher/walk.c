/*
 * query/cypher/walk.c - one step, walks of any length, and shortest paths
 *
 * Each step is a parameterized lookup, so the work follows the number of edges
 * that are reached, and not the size of the graph.
 */
#include "query/cypher/walk.h"

/* Where a hop can go. */
typedef struct {
	Set out, in; /* the kinds of edge to follow, forwards and backwards */
	Type type;   /* of the vertices that it reaches */
} Route;

static Value
edge_end(Compiler *c, const EdgeKind *kind, const char *row, gboolean end)
{
	return (Value){
		.type = type_vertex(SET_OF(end ? kind->to : kind->from)),
		.sql = cy_format(c, "%s.%s", row,
				 end ? kind->to_column : kind->from_column)
	};
}

const char *
edge_sql(Compiler *c, int kind, const char *row)
{
	const EdgeKind *k = &c->graph->kinds[kind];

	return cy_format(
		c,
		"jsonb_build_object('', 'edge', 'type', '%s', 'start', %s, 'end', %s)",
		k->type, value_reference(c, edge_end(c, k, row, FALSE)),
		value_reference(c, edge_end(c, k, row, TRUE)));
}

/* The edges of one kind at "here"; or all of them, if that has no SQL. */
static const char *
branch_sql(Compiler *c, const Route *route, Value here, int number,
	   gboolean backwards)
{
	const EdgeKind *kind = &c->graph->kinds[number];
	const char *row = cy_alias(c, "e");
	Value near = edge_end(c, kind, row, backwards);
	Value far = edge_end(c, kind, row, !backwards);
	const char *id = here.sql ? value_cast(c, here, near.type).sql : NULL;
	Select *select = select_new(c);

	select_join(c, select, cy_format(c, "%s %s", kind->source, row));
	if (id)
		cy_add(select->where, cy_format(c, "%s = %s", near.sql, id));

	/* This lets the executor skip the branches of other labels. */
	if (id && here.type.labels != near.type.labels)
		cy_add(select->where, cy_format(c, "%s IS NOT NULL", id));

	/* A loop is one edge, though it leads both ways. */
	if (backwards && kind->from == kind->to && route->out & SET_OF(number))
		cy_add(select->where,
		       cy_format(c, "%s <> %s", near.sql, far.sql));
	return select_sql(c, select,
			  cy_format(c, "%s AS near, %s AS far, %s AS edges",
				    value_cast(c, near, here.type).sql,
				    value_cast(c, far, route->type).sql,
				    edge_sql(c, number, row)));
}

/* OFFSET keeps the planner from turning the lookup into a join. */
static const char *
step_sql(Compiler *c, const Route *route, Value here)
{
	GPtrArray *branches = cy_list(c);

	set_foreach(i, route->out)
		cy_add(branches, branch_sql(c, route, here, i, FALSE));
	set_foreach(i, route->in)
		cy_add(branches, branch_sql(c, route, here, i, TRUE));
	if (branches->len == 0)
		return cy_format(
			c,
			"SELECT NULL::%s AS far, NULL::jsonb AS edges LIMIT 0",
			type_sql(c, route->type));
	return cy_format(c, "%s%s", cy_join(c, branches, " UNION ALL "),
			 branches->len == 1 ? " OFFSET 0" : "");
}

/* The labels that at most "steps" edges lead to. */
static Set
reachable(const CypherGraph *graph, Set labels, Set out, Set in, gint64 steps)
{
	for (Set before = 0; labels != before && steps-- > 0;) {
		before = labels;
		labels |= labels_at(graph, kinds_at(graph, out, before, FALSE),
				    TRUE) |
			  labels_at(graph, kinds_at(graph, in, before, TRUE),
				    FALSE);
	}
	return labels;
}

/* Leaves out the edges that cannot lie between the ends of the walk. */
static Route
walk_route(const CypherGraph *graph, const Hop *hop, int near)
{
	Set out = hop->kinds[near], in = hop->kinds[!near];
	gint64 others = hop->syntax->max - 1;
	Set from = reachable(graph, hop->ends[near]->labels, out, in, others);
	Set to = reachable(graph, hop->ends[!near]->labels, in, out, others);

	out = kinds_at(graph, kinds_at(graph, out, from, FALSE), to, TRUE);
	in = kinds_at(graph, kinds_at(graph, in, from, TRUE), to, FALSE);
	return (Route){ out, in,
			type_vertex(hop->ends[near]->labels |
				    labels_at(graph, out, TRUE) |
				    labels_at(graph, in, FALSE) |
				    labels_at(graph, out, FALSE) |
				    labels_at(graph, in, TRUE)) };
}

/* Both terms of a recursive query must have the same collation. */
static const char *
collation(Compiler *c, const Route *route)
{
	return g_str_equal(type_sql(c, route->type), "text") ?
		       " COLLATE \"C\"" :
		       "";
}

/* The list keeps the order of the pattern, from whichever end it is walked. */
static const char *
extended(int near)
{
	return near == 0 ? "w.edges || s.edges" :
			   "jsonb_build_array(s.edges) || w.edges";
}

static const char *
all_walks_sql(Compiler *c, const Hop *hop, int near, const Route *route)
{
	Value start = value_cast(c, hop->ends[near]->value, route->type);
	Value tip = { .type = route->type, .sql = "w.far" };

	return cy_format(
		c,
		"WITH RECURSIVE w (depth, far, edges) AS ("
		"SELECT 0, %s%s, '[]'::jsonb UNION ALL "
		"SELECT w.depth + 1, s.far, %s FROM w, LATERAL (%s) s"
		" WHERE w.depth < %" G_GINT64_FORMAT
		" AND NOT w.edges @> jsonb_build_array(s.edges))"
		" SELECT far, edges FROM w WHERE depth >= %" G_GINT64_FORMAT,
		start.sql, collation(c, route), extended(near),
		step_sql(c, route, tip), hop->syntax->max, hop->syntax->min);
}

/*
 * The last level of a search would be the largest. So once a level has a
 * neighbour of the goal, only those neighbours are followed.
 */
static const char *
last_step_sql(Compiler *c, const Route *route, Value goal)
{
	Route back = { route->in, route->out, route->type };

	return cy_format(
		c,
		" AND w.far = ANY (coalesce((SELECT array_agg(far) FROM (%s) s"
		" WHERE far IN (SELECT unnest(l.tips))), ARRAY[w.far]))",
		step_sql(c, &back, value_cast(c, goal, route->type)));
}

/*
 * A breadth-first search. A recursive query cannot read its earlier rows, so
 * each row is a whole level, and carries the vertices that have been seen.
 */
static const char *
shortest_walks_sql(Compiler *c, const Hop *hop, int near, const Route *route)
{
	Value goal = hop->ends[!near]->value;
	Value tip = { .type = route->type, .sql = "w.far" };
	const char *start = cy_format(
		c, "ARRAY[%s%s]",
		value_cast(c, hop->ends[near]->value, route->type).sql,
		collation(c, route));
	const char *next_level = cy_format(
		c,
		"SELECT array_agg(far), array_agg(edges) FROM ("
		"SELECT %s s.far, %s FROM unnest(l.tips, l.paths) w (far, edges),"
		" LATERAL (%s) s WHERE s.far NOT IN (SELECT unnest(l.seen))%s"
		") reached (far, edges)",
		hop->choice == PATHS_ONE_SHORTEST ? "DISTINCT ON (s.far)" : "",
		extended(near), step_sql(c, route, tip),
		goal.sql ? last_step_sql(c, route, goal) : "");

	return cy_format(
		c,
		"WITH RECURSIVE l (depth, tips, paths, seen) AS ("
		"SELECT 0, %s, ARRAY['[]'::jsonb], %s UNION ALL "
		"SELECT l.depth + 1, n.tips, n.paths, l.seen || n.tips"
		" FROM l, LATERAL (%s) n (tips, paths)"
		" WHERE n.tips IS NOT NULL AND l.depth < %" G_GINT64_FORMAT
		"%s)"
		" SELECT far, edges FROM l, unnest(tips, paths) w (far, edges)"
		" WHERE depth >= %" G_GINT64_FORMAT,
		start, start, next_level, hop->syntax->max,
		goal.sql ? cy_format(c, " AND %s <> ALL (l.tips)",
				     value_cast(c, goal, route->type).sql) :
			   "",
		hop->syntax->min);
}

const char *
hop_sql(Compiler *c, const Hop *hop, int near, Type *reached)
{
	Route route = { hop->kinds[near], hop->kinds[!near],
			type_vertex(hop->ends[!near]->labels) };

	if (hop_is_walk(hop))
		route = walk_route(c->graph, hop, near);
	*reached = route.type;
	if (hop->choice != PATHS_ALL)
		return shortest_walks_sql(c, hop, near, &route);
	if (hop_is_walk(hop))
		return all_walks_sql(c, hop, near, &route);
	if (hop->ends[near]->value.sql)
		return step_sql(c, &route, hop->ends[near]->value);
	return step_sql(
		c, &route,
		(Value){ .type = type_vertex(hop->ends[near]->labels) });
}
