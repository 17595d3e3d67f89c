/*
 * query/cypher/pattern.c - inferring labels, and finding the selective vertices
 */
#include "query/cypher/pattern.h"

Set
kinds_at(const CypherGraph *graph, Set kinds, Set labels, gboolean end)
{
	Set found = 0;

	set_foreach(i, kinds)
		if (labels & labels_at(graph, SET_OF(i), end))
			found |= SET_OF(i);
	return found;
}

Set
labels_at(const CypherGraph *graph, Set kinds, gboolean end)
{
	Set labels = 0;

	set_foreach(i, kinds)
		labels |=
			SET_OF(end ? graph->kinds[i].to : graph->kinds[i].from);
	return labels;
}

/* What conditions say of a vertex */

static gboolean
is_variable(const Expr *expr, const Vertex *vertex)
{
	return expr->kind == EXPR_VARIABLE &&
	       g_strcmp0(expr->text, vertex->name) == 0;
}

static gboolean
is_property_of(const Expr *expr, const Vertex *vertex)
{
	return expr->kind == EXPR_PROPERTY &&
	       is_variable(expr_arg(expr, 0), vertex);
}

/* The labels whose property can equal "value", which may be NULL for any. */
static Set
labels_with_value(const CypherGraph *graph, const char *property,
		  const Expr *value)
{
	Set labels = labels_with_property(graph, property);

	if (g_str_equal(property, "key") && value && value->kind == EXPR_STRING)
		set_foreach(i, labels)
			if (!g_str_has_prefix(value->text,
					      graph->labels[i].prefix))
				labels &= ~SET_OF(i);
	return labels;
}

/* The labels for which a condition can be true. */
static Set
labels_allowed(const CypherGraph *graph, const Expr *test, const Vertex *vertex)
{
	if (test->kind == EXPR_HAS_LABEL &&
	    is_variable(expr_arg(test, 0), vertex))
		return labels_named(graph, test->text);
	if (test->kind != EXPR_OPERATOR || expr_is_operator(test, "IS NULL"))
		return graph->all_labels;

	const Expr *left = expr_arg(test, 0);
	if (expr_is_operator(test, "AND"))
		return labels_allowed(graph, left, vertex) &
		       labels_allowed(graph, expr_arg(test, 1), vertex);
	if (expr_is_operator(test, "OR"))
		return labels_allowed(graph, left, vertex) |
		       labels_allowed(graph, expr_arg(test, 1), vertex);

	/* No other operator is true of a null. */
	if (!is_property_of(left, vertex))
		return graph->all_labels;
	return labels_with_value(
		graph, left->text,
		expr_is_operator(test, "=") ? expr_arg(test, 1) : NULL);
}

static void
note_tested(Vertex *vertex, const Expr *expr)
{
	if (is_property_of(expr, vertex)) {
		cy_add(vertex->tested, expr->text);
		vertex->filter = MAX(vertex->filter, FILTER_SOME);
	}
	for (guint i = 0; i < expr->args->len; i++)
		note_tested(vertex, expr_arg(expr, i));
}

static void
note_equal(const Pattern *pattern, Vertex *vertex, const char *property,
	   const Expr *value)
{
	static const char *const keys[] = { "key",  "id",   "message_id", "sha",
					    "path", "slug", NULL };

	if (value->kind == EXPR_BOOLEAN)
		return;
	for (guint i = 0; i < pattern->vertices->len; i++) {
		const Vertex *other = pattern->vertices->pdata[i];

		if (other->name && other->filter != FILTER_BOUND &&
		    expr_contains(value, EXPR_VARIABLE, other->name))
			return;
	}
	vertex->filter = MAX(vertex->filter, g_strv_contains(keys, property) ?
						     FILTER_KEY :
						     FILTER_EQUAL);
}

static void
note_equalities(const Pattern *pattern, Vertex *vertex, const Expr *test)
{
	gboolean is_equal =
		expr_is_operator(test, "=") || expr_is_operator(test, "IN");

	for (guint side = 0; side < 2; side++)
		if (expr_is_operator(test, "AND"))
			note_equalities(pattern, vertex, expr_arg(test, side));
		else if (is_equal &&
			 is_property_of(expr_arg(test, side), vertex))
			note_equal(pattern, vertex, expr_arg(test, side)->text,
				   expr_arg(test, !side));
}

static void
note_syntax(Compiler *c, const Pattern *pattern, Vertex *vertex,
	    const VertexPattern *syntax)
{
	const Expr *map = syntax->properties;

	for (guint i = 0; i < syntax->labels->len; i++)
		vertex->labels &=
			labels_named(c->graph, syntax->labels->pdata[i]);
	for (guint i = 0; map && i < map->args->len; i += 2) {
		const char *property = expr_arg(map, i)->text;
		const Expr *value = expr_arg(map, i + 1);

		vertex->labels &= labels_with_value(c->graph, property, value);
		cy_add(vertex->tested, property);
		note_equal(pattern, vertex, property, value);
	}
}

/* Reading the pattern */

static Vertex *
find_vertex(Compiler *c, const Scope *scope, const Pattern *pattern,
	    const VertexPattern *syntax)
{
	const char *name = syntax->variable;

	for (guint i = 0; name && i < pattern->vertices->len; i++) {
		Vertex *earlier = pattern->vertices->pdata[i];

		if (g_strcmp0(earlier->name, name) == 0)
			return earlier;
	}

	const Value *bound =
		name ? scope_variable(c, scope, syntax->at, name) : NULL;
	Vertex *vertex = cy_new(c, Vertex);
	*vertex = (Vertex){ name, c->graph->all_labels, .tested = cy_list(c) };
	if (bound) {
		vertex->value = value_require(c, syntax->at, *bound,
					      type_vertex(vertex->labels));
		vertex->labels = vertex->value.type.labels;
		vertex->filter = FILTER_BOUND;
	}
	return vertex;
}

static Hop *
hop_new(Compiler *c, const PathPattern *path, const EdgePattern *syntax,
	Vertex *left, Vertex *right)
{
	Set kinds = syntax->types->len ? 0 : c->graph->all_kinds;
	Hop *hop = cy_new(c, Hop);

	for (guint i = 0; i < syntax->types->len; i++) {
		Set named = kinds_of_type(c->graph, syntax->types->pdata[i]);

		if (!named)
			cy_note(c, syntax->at,
				"the edge names a type that does not exist: get_ontology lists them");
		kinds |= named;
	}

	/* No edge has properties. */
	if (syntax->properties && syntax->properties->args->len)
		kinds = 0;
	*hop = (Hop){ syntax,
		      path->choice,
		      { left, right },
		      .kinds = { syntax->rightward ? kinds : 0,
				 syntax->leftward ? kinds : 0 } };
	return hop;
}

static void
read_path(Compiler *c, const Scope *scope, Pattern *pattern,
	  const PathPattern *path)
{
	Vertex *left = NULL;

	for (guint i = 0; i < path->vertices->len; i++) {
		Vertex *right = find_vertex(c, scope, pattern,
					    path->vertices->pdata[i]);

		cy_add(pattern->vertices, right);
		if (left)
			cy_add(pattern->hops,
			       hop_new(c, path, path->edges->pdata[i - 1], left,
				       right));
		left = right;
	}
}

/* Returns whether an end has lost a label. */
static gboolean
narrow(const CypherGraph *graph, Hop *hop)
{
	gboolean narrowed = FALSE;

	if (hop->syntax->min == 0)
		return FALSE;
	for (int i = 0; i < 2 && !hop_is_walk(hop); i++)
		hop->kinds[i] = kinds_at(graph, hop->kinds[i],
					 hop->ends[i]->labels, FALSE) &
				kinds_at(graph, hop->kinds[i],
					 hop->ends[!i]->labels, TRUE);
	for (int i = 0; i < 2; i++) {
		Set labels = labels_at(graph, hop->kinds[i], FALSE) |
			     labels_at(graph, hop->kinds[!i], TRUE);

		narrowed |= (hop->ends[i]->labels & ~labels) != 0;
		hop->ends[i]->labels &= labels;
	}
	return narrowed;
}

Pattern
pattern_analyze(Compiler *c, const Scope *scope, const Clause *match)
{
	Pattern pattern = { cy_list(c), cy_list(c) };
	guint next = 0;

	for (guint i = 0; i < match->paths->len; i++)
		read_path(c, scope, &pattern, match->paths->pdata[i]);
	for (guint i = 0; i < match->paths->len; i++) {
		const PathPattern *path = match->paths->pdata[i];

		for (guint n = 0; n < path->vertices->len; n++)
			note_syntax(c, &pattern,
				    pattern.vertices->pdata[next++],
				    path->vertices->pdata[n]);
	}
	for (guint i = 0; match->where && i < pattern.vertices->len; i++) {
		Vertex *vertex = pattern.vertices->pdata[i];

		vertex->labels &=
			labels_allowed(c->graph, match->where, vertex);
		note_tested(vertex, match->where);
		note_equalities(&pattern, vertex, match->where);
	}
	for (gboolean narrowed = TRUE; narrowed;) {
		narrowed = FALSE;
		for (guint i = 0; i < pattern.hops->len; i++)
			narrowed |= narrow(c->graph, pattern.hops->pdata[i]);
	}
	return pattern;
}

gboolean
pattern_is_impossible(const Pattern *pattern)
{
	for (guint i = 0; i < pattern->vertices->len; i++)
		if (!((const Vertex *)pattern->vertices->pdata[i])->labels)
			return TRUE;
	return FALSE;
}
