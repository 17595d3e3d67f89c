/*
 * query/cypher/clauses.h - a whole query, clause by clause
 */
#pragma once

#include "query/cypher/syntax.h"

/* "columns" holds a CypherColumn for each that the caller has declared. */
const char *query_sql(Compiler *c, const Query *query, const GArray *columns);
