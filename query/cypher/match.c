/*
 * query/cypher/match.c - joining a pattern, from its most selective vertex
 *
 * A hop that can be only one kind of edge is a plain join, which the planner
 * may reorder. Any other is a lookup from the end that was joined first.
 */
#include "query/cypher/match.h"

#include "query/cypher/expression.h"
#include "query/cypher/functions.h"
#include "query/cypher/walk.h"

/*
 * The planner reorders only so many tables, and reads in full the views that
 * it has left over. So a selective pattern goes on by lookups after this many.
 */
#define MAX_PLAIN_JOINS 1

typedef struct {
	Compiler *c;
	Select *select;
	Pattern pattern;
	gboolean is_selective; /* few rows have been joined so far */
	int plain_joins;
} Joiner;

static void
add_condition(Joiner *j, const char *sql)
{
	cy_add(j->select->where, sql);
}

/* Returns its alias. */
static const char *
join_source(Joiner *j, const char *source, const char *prefix)
{
	const char *alias = cy_alias(j->c, prefix);

	select_join(j->c, j->select, cy_format(j->c, "%s %s", source, alias));
	return alias;
}

/* Vertices */

static Row *
row_new(Joiner *j, const char *alias)
{
	Row *row = cy_new(j->c, Row);

	*row = (Row){ j->select, alias };
	return row;
}

static Value
join_label(Joiner *j, int number)
{
	const Label *label = &j->c->graph->labels[number];
	const char *alias = join_source(j, label->source, "v");

	add_condition(j, cy_format(j->c, "%s.present", alias));
	return (Value){ type_vertex(SET_OF(number)),
			cy_format(j->c, "%s.%s", alias, label->id_column),
			row_new(j, alias) };
}

static Value
join_labels(Joiner *j, Set labels)
{
	Compiler *c = j->c;
	GPtrArray *branches = cy_list(c);
	int only = set_only(labels);

	if (only >= 0)
		return join_label(j, only);
	set_foreach(i, labels) {
		Joiner branch = { c, .select = select_new(c) };
		const char *reference =
			value_reference(c, join_label(&branch, i));

		cy_add(branches,
		       select_sql(c, branch.select,
				  cy_format(c, "%s AS reference", reference)));
	}

	const char *alias = join_source(
		j, cy_format(c, "(%s)", cy_join(c, branches, " UNION ALL ")),
		"v");
	return (Value){ .type = type_vertex(labels),
			.sql = cy_format(c, "%s.reference", alias) };
}

/* Keeps the rows where the value has one of these labels. */
static Value
restrict_labels(Joiner *j, Value value, Set labels)
{
	Compiler *c = j->c;
	GPtrArray *names = cy_list(c);

	if (value.type.labels & ~labels) {
		set_foreach(i, labels)
			cy_add(names, c->graph->labels[i].name);
		add_condition(j,
			      cy_format(c, "split_part(%s, ':', 1) IN ('%s')",
					value_reference(c, value),
					cy_join(c, names, "', '")));
	}
	return value_cast(c, value, type_vertex(labels));
}

static gboolean
tests_row(const Joiner *j, const Vertex *vertex)
{
	int only = set_only(vertex->labels);

	for (guint i = 0; only >= 0 && i < vertex->tested->len; i++)
		if (!g_str_equal(vertex->tested->pdata[i],
				 j->c->graph->labels[only].id_column))
			return TRUE;
	return FALSE;
}

/* Says that a hop has reached the vertex, as this value. */
static void
reach(Joiner *j, Vertex *vertex, Value value)
{
	if (vertex->value.sql) {
		add_condition(
			j, cy_format(j->c, "%s = %s", value.sql,
				     value_cast(j->c, vertex->value, value.type)
					     .sql));
		if (value.row && vertex->value.row &&
		    vertex->value.row->select == j->select)
			vertex->value.row->alias = value.row->alias;
		return;
	}

	value = restrict_labels(j, value, vertex->labels);
	if (!value.row && tests_row(j, vertex)) {
		vertex->value = join_labels(j, vertex->labels);
		reach(j, vertex, value);
		return;
	}
	if (!value.row)
		value.row = row_new(j, NULL);
	vertex->value = value;
}

/* Hops */

/* The kind of edge, if the hop can be a plain join; else -1. */
static int
plain_kind(const Joiner *j, const Hop *hop)
{
	int kind = set_only(hop->kinds[0] | hop->kinds[1]);

	if (kind < 0 || hop_is_walk(hop) || (hop->kinds[0] && hop->kinds[1]))
		return -1;
	return !j->is_selective || j->c->graph->kinds[kind].joinable ? kind :
								       -1;
}

/* The vertex, if any, whose own view holds the edge. */
static Vertex *
holder(const Joiner *j, const Hop *hop, const EdgeKind *kind)
{
	for (int i = 0; i < 2; i++)
		if (g_str_equal(
			    kind->source,
			    j->c->graph->labels[set_only(hop->ends[i]->labels)]
				    .source))
			return hop->ends[i];
	return NULL;
}

static void
join_plain(Joiner *j, Hop *hop, int number)
{
	const EdgeKind *kind = &j->c->graph->kinds[number];
	const Vertex *owner = holder(j, hop, kind);
	const Row *known = owner ? owner->value.row : NULL;
	gboolean is_known = known && known->alias;

	hop->row = is_known ? known->alias : join_source(j, kind->source, "e");
	hop->sql = edge_sql(j->c, number, hop->row);
	j->plain_joins += !owner;
	for (int i = 0; i < 2; i++) {
		Vertex *end = hop->ends[i];
		const char *column =
			hop->kinds[i] ? kind->from_column : kind->to_column;

		if (end != owner || !is_known)
			reach(j, end,
			      (Value){ type_vertex(end->labels),
				       cy_format(j->c, "%s.%s", hop->row,
						 column),
				       end == owner ? row_new(j, hop->row) :
						      NULL });
	}
}

static void
join_lookup(Joiner *j, Hop *hop)
{
	Vertex **ends = hop->ends;
	int near = !ends[0]->value.sql ||
		   (ends[1]->value.sql && ends[1]->filter > ends[0]->filter);
	Value far = { 0 };
	const char *alias =
		join_source(j,
			    cy_format(j->c, "LATERAL (%s)",
				      hop_sql(j->c, hop, near, &far.type)),
			    "h");

	hop->sql = cy_format(j->c, "%s.edges", alias);
	far.sql = cy_format(j->c, "%s.far", alias);
	if (!ends[near]->value.sql)
		reach(j, ends[near],
		      (Value){ .type = type_vertex(ends[near]->labels),
			       .sql = cy_format(j->c, "%s.near", alias) });
	reach(j, ends[!near], far);
}

static void
join_hop(Joiner *j, Hop *hop)
{
	int kind = plain_kind(j, hop);

	if (kind >= 0 &&
	    (!j->is_selective || j->plain_joins < MAX_PLAIN_JOINS ||
	     holder(j, hop, &j->c->graph->kinds[kind])))
		join_plain(j, hop, kind);
	else
		join_lookup(j, hop);
}

/* The order of the joins */

/* How good it would be to take this hop next; 0 if it cannot be taken yet. */
static int
hop_merit(const Hop *hop)
{
	const Vertex *left = hop->ends[0], *right = hop->ends[1];
	const Vertex *far = left->value.sql ? right : left;

	if (hop->sql || (!left->value.sql && !right->value.sql))
		return 0;
	if (far->value.sql)
		return FILTER_BOUND + 2;

	/* A search that knows its goal can stop there. */
	if (hop->choice != PATHS_ALL && far->filter >= FILTER_EQUAL)
		return 0;
	return (int)far->filter + 1;
}

static Hop *
next_hop(const Pattern *pattern)
{
	Hop *best = NULL;

	for (guint i = 0; i < pattern->hops->len; i++)
		if (hop_merit(pattern->hops->pdata[i]) >
		    (best ? hop_merit(best) : 0))
			best = pattern->hops->pdata[i];
	return best;
}

static Vertex *
next_start(const Pattern *pattern)
{
	Vertex *best = NULL;

	for (guint i = 0; i < pattern->vertices->len; i++) {
		Vertex *vertex = pattern->vertices->pdata[i];

		if (!vertex->value.sql &&
		    (!best || vertex->filter > best->filter ||
		     (vertex->filter == best->filter &&
		      __builtin_popcountll(vertex->labels) <
			      __builtin_popcountll(best->labels))))
			best = vertex;
	}
	return best;
}

/* By one of its edges if it can, since the vertex itself may not be needed. */
static void
join_start(Joiner *j, Vertex *start)
{
	j->is_selective = start->filter >= FILTER_EQUAL;
	for (guint i = 0; i < j->pattern.hops->len; i++) {
		Hop *hop = j->pattern.hops->pdata[i];

		if ((hop->ends[0] == start || hop->ends[1] == start) &&
		    plain_kind(j, hop) >= 0) {
			join_plain(j, hop, plain_kind(j, hop));
			return;
		}
	}

	/* Reading all edges is quicker than looking up those of each vertex. */
	for (guint i = 0; i < j->pattern.hops->len; i++) {
		Hop *hop = j->pattern.hops->pdata[i];

		if (start->filter == FILTER_NONE && !hop->sql &&
		    !hop_is_walk(hop)) {
			join_lookup(j, hop);
			return;
		}
	}
	start->value = join_labels(j, start->labels);
}

static void
join_pattern(Joiner *j)
{
	const Pattern *pattern = &j->pattern;

	for (guint i = 0; i < pattern->vertices->len; i++) {
		Vertex *vertex = pattern->vertices->pdata[i];

		if (vertex->filter != FILTER_BOUND)
			continue;
		add_condition(j, cy_format(j->c, "%s IS NOT NULL",
					   vertex->value.sql));
		vertex->value =
			restrict_labels(j, vertex->value, vertex->labels);
		j->is_selective = TRUE;
	}
	for (;;) {
		Hop *hop = next_hop(pattern);
		Vertex *start = next_start(pattern);

		if (hop)
			join_hop(j, hop);
		else if (start)
			join_start(j, start);
		else
			return;
	}
}

static void
join_nothing(Joiner *j)
{
	add_condition(j, "false");
	for (guint i = 0; i < j->pattern.vertices->len; i++) {
		Vertex *vertex = j->pattern.vertices->pdata[i];

		vertex->value =
			(Value){ .type = type_vertex(0), .sql = "NULL::text" };
	}
	for (guint i = 0; i < j->pattern.hops->len; i++)
		((Hop *)j->pattern.hops->pdata[i])->sql = "NULL::jsonb";
}

/* No edge may be used twice in one MATCH. */

static const char *
differ_sql(Compiler *c, const Hop *a, const Hop *b)
{
	if (a->row && b->row) {
		const EdgeKind *kind =
			&c->graph->kinds[set_only(a->kinds[0] | a->kinds[1])];
		const char *from = kind->from_column, *to = kind->to_column;

		return cy_format(c, "(%s.%s, %s.%s) <> (%s.%s, %s.%s)", a->row,
				 from, a->row, to, b->row, from, b->row, to);
	}
	if (hop_is_walk(a) && hop_is_walk(b))
		return cy_format(c,
				 "NOT EXISTS (SELECT jsonb_array_elements(%s)"
				 " INTERSECT SELECT jsonb_array_elements(%s))",
				 a->sql, b->sql);
	if (hop_is_walk(a))
		return cy_format(c, "NOT %s @> jsonb_build_array(%s)", a->sql,
				 b->sql);
	return hop_is_walk(b) ? differ_sql(c, b, a) :
				cy_format(c, "%s <> %s", a->sql, b->sql);
}

static void
keep_edges_unique(Joiner *j)
{
	const GPtrArray *hops = j->pattern.hops;

	for (guint i = 0; i < hops->len; i++)
		for (guint k = 0; k < i; k++) {
			const Hop *a = hops->pdata[k], *b = hops->pdata[i];

			if (!((a->kinds[0] | a->kinds[1]) &
			      (b->kinds[0] | b->kinds[1])))
				continue;
			if (a->choice != PATHS_ALL || b->choice != PATHS_ALL)
				cy_refuse(
					j->c, b->syntax->at,
					"a shortest path cannot share a MATCH with other edges of its types\n"
					"hint: Give it a MATCH of its own.");
			add_condition(j, differ_sql(j->c, a, b));
		}
}

/* Variables */

static void
bind_new(Compiler *c, Scope *scope, const char *at, const char *name,
	 Value value)
{
	if (scope_variable(c, scope, at, name))
		cy_refuse(c, at, "variable \"%s\" is already defined", name);
	scope_bind(c, scope, name, NULL, value);
}

static void
bind_vertex(Compiler *c, Scope *scope, const VertexPattern *syntax,
	    const Vertex *vertex)
{
	if (!vertex->name || vertex->filter == FILTER_BOUND)
		return;

	const Value *earlier =
		scope_variable(c, scope, syntax->at, vertex->name);
	if (!earlier || earlier->type.kind != KIND_VERTEX)
		bind_new(c, scope, syntax->at, vertex->name, vertex->value);
}

static void
bind_hop(Compiler *c, Scope *scope, const Scope *before, const Hop *hop)
{
	const EdgePattern *syntax = hop->syntax;
	Value value = value_of(KIND_EDGE, hop->sql);

	if (!syntax->variable)
		return;
	if (syntax->has_range)
		value.type = type_list(c, value.type);
	else if (hop_is_walk(hop))
		value.sql = cy_format(c, "(%s -> 0)", hop->sql);

	const Value *bound =
		scope_variable(c, before, syntax->at, syntax->variable);
	if (bound && !hop_is_walk(hop))
		cy_add(scope->select->where,
		       cy_format(
			       c, "%s = %s", hop->sql,
			       value_require(c, syntax->at, *bound, value.type)
				       .sql));
	else
		bind_new(c, scope, syntax->at, syntax->variable, value);
}

static void
bind_path(Compiler *c, Scope *scope, const PathPattern *path,
	  Vertex *const *vertices, Hop *const *hops)
{
	Scope before = *scope;
	GPtrArray *edges = cy_list(c);

	cy_add(edges, "'[]'::jsonb");
	for (guint i = 0; i < path->vertices->len; i++) {
		if (i > 0) {
			bind_hop(c, scope, &before, hops[i - 1]);
			cy_add(edges, hops[i - 1]->sql);
		}
		bind_vertex(c, scope, path->vertices->pdata[i], vertices[i]);
	}
	if (!path->variable)
		return;

	const char *sql = cy_format(
		c, "jsonb_build_object('', 'path', 'start', %s, 'edges', %s)",
		value_reference(c, vertices[0]->value),
		cy_join(c, edges, " || "));
	bind_new(c, scope, path->at, path->variable, value_of(KIND_PATH, sql));
}

/* Conditions */

static void
test_properties(Compiler *c, const Scope *scope, const Expr *map, Value vertex)
{
	for (guint i = 0; map && i < map->args->len; i += 2) {
		const Expr *key = expr_arg(map, i);
		Value args[] = { vertex_property(c, vertex, key->text),
				 compile_expr(c, scope, expr_arg(map, i + 1)) };

		cy_add(scope->select->where,
		       function_apply(c, key->at, "=", args, 2).sql);
	}
}

static gboolean
uses(const Expr *expr, const char *variable)
{
	return expr && variable && expr_contains(expr, EXPR_VARIABLE, variable);
}

static void
check_shortest(Compiler *c, const PathPattern *path, const Expr *where)
{
	const EdgePattern *edge =
		path->edges->len == 1 ? path->edges->pdata[0] : NULL;

	if (!edge || edge->min > 1)
		cy_refuse(
			c, path->at,
			"a shortest path must be one edge pattern, whose least length is 0 or 1");

	/* That would ask for the shortest of the paths that pass the test. */
	if (uses(where, path->variable) || uses(where, edge->variable))
		cy_refuse(
			c, path->at,
			"a condition on a shortest path is not supported in its own MATCH\n"
			"hint: To test the path once it is found, write WITH * WHERE.");
}

void
compile_match(Compiler *c, Scope *scope, const Clause *match)
{
	Joiner j = { c, scope->select,
		     .pattern = pattern_analyze(c, scope, match) };
	Vertex **vertices = (Vertex **)j.pattern.vertices->pdata;
	guint first = 0; /* of a path's vertices */

	if (pattern_is_impossible(&j.pattern)) {
		const PathPattern *path = match->paths->pdata[0];

		cy_note(c, path->at,
			"the pattern can never match: check its labels, its edges' types and directions, and the properties that are tested, against get_ontology");
		join_nothing(&j);
	} else {
		join_pattern(&j);
	}
	keep_edges_unique(&j);

	for (guint i = 0; i < match->paths->len; i++) {
		const PathPattern *path = match->paths->pdata[i];

		if (path->choice != PATHS_ALL)
			check_shortest(c, path, match->where);
		bind_path(c, scope, path, vertices + first,
			  path->edges->len ?
				  (Hop **)j.pattern.hops->pdata + first - i :
				  NULL);
		first += path->vertices->len;
	}
	for (guint i = 0; i < match->paths->len; i++) {
		const PathPattern *path = match->paths->pdata[i];

		for (guint n = 0; n < path->vertices->len; n++) {
			const VertexPattern *syntax = path->vertices->pdata[n];

			test_properties(c, scope, syntax->properties,
					(*vertices++)->value);
		}
	}
	if (match->where)
		cy_add(scope->select->where,
		       compile_condition(c, scope, match->where));
}
