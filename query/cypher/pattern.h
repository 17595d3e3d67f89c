/*
 * query/cypher/pattern.h - what the vertices and edges of a MATCH can be
 *
 * Each type of edge joins only certain labels. So most patterns leave one view
 * for each vertex and edge, even where they name no label.
 */
#pragma once

#include "query/cypher/scope.h"

/* How few vertices the query's conditions are likely to leave. */
typedef enum {
	FILTER_NONE,
	FILTER_SOME,
	FILTER_EQUAL, /* a property must have a given value */
	FILTER_KEY,   /* that property is its id or its key */
	FILTER_BOUND, /* an earlier clause has chosen it */
} Filter;

typedef struct {
	const char *name; /* NULL if it has none */
	Set labels;
	Filter filter;
	GPtrArray *tested; /* the properties that the conditions read */
	Value value;	   /* without SQL until it is joined */
} Vertex;

/* An edge, or for a pattern with a range, a walk along several. */
typedef struct {
	const EdgePattern *syntax;
	PathChoice choice;
	Vertex *ends[2];
	Set kinds[2];	 /* of the edges that lead away from each end */
	const char *sql; /* the edge or the list; NULL until it is joined */
	const char *row; /* its alias, if it is a plain row of one view */
} Hop;

typedef struct {
	GPtrArray *vertices; /* in the order written; one may appear twice */
	GPtrArray *hops;
} Pattern;

/* A bound vertex gets its value from the scope, as it stands there. */
Pattern pattern_analyze(Compiler *c, const Scope *scope, const Clause *match);

gboolean pattern_is_impossible(const Pattern *pattern);

static inline gboolean
hop_is_walk(const Hop *hop)
{
	return hop->syntax->has_range || hop->choice != PATHS_ALL;
}

/*
 * Those of "kinds" that start at one of "labels", or that end there; and the
 * labels at which some of "kinds" start, or end.
 */
Set kinds_at(const CypherGraph *graph, Set kinds, Set labels, gboolean end);
Set labels_at(const CypherGraph *graph, Set kinds, gboolean end);
