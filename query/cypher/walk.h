/*
 * query/cypher/walk.h - following edges from a vertex that is already known
 */
#pragma once

#include "query/cypher/pattern.h"

/* The edge that a row of its kind's source stands for, as jsonb. */
const char *edge_sql(Compiler *c, int kind, const char *row);

/*
 * A subquery, for LATERAL, that takes a hop from its end "near". Its columns
 * are "far", a vertex whose type it puts in *reached, and "edges", which is as
 * Hop.sql. The caller must still test "far" against the hop's other end.
 * For a single edge whose near end is not joined, the column "near" gives that.
 */
const char *hop_sql(Compiler *c, const Hop *hop, int near, Type *reached);
