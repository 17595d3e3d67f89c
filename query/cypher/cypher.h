/*
 * query/cypher/cypher.h - compiling Cypher to SQL
 *
 * The language is the part of openCypher that docs/cypher.md lists. The lexer
 * and the parser make a syntax tree. One pass over that binds the variables,
 * infers types and writes SQL over the views that the graph's catalogue names.
 * No I/O and no state, so any thread may call it.
 */
#pragma once

#include "query/cypher/graph.h"

#define CYPHER_MAX_DEPTH 100   /* of an expression */
#define CYPHER_MAX_CLAUSES 50  /* in a query */
#define CYPHER_MAX_VERTICES 20 /* in the pattern of one clause */
#define CYPHER_MAX_COLUMNS 200 /* of one WITH or RETURN */

typedef enum {
	COLUMN_AGTYPE, /* prints as in Apache AGE */
	COLUMN_JSON,   /* any value, as JSON */
	COLUMN_PLAIN,  /* a string is its text; any other value is as in JSON */
} ColumnForm;

typedef struct {
	const char *name;
	ColumnForm form;
	const char *sql_type; /* what it is cast to; NULL for no cast */
} CypherColumn;

/*
 * Returns a SELECT that gives these columns, for the caller to g_free(). No
 * name or string of "text" is in it: the strings that it needs are added to
 * "parameters", and it refers to them as $1, $2 and so on, of type text.
 * If a part of the query is valid but can never find anything, that is said in
 * *note, unless it holds a note already. The caller frees it.
 * Fails with ANNALS_ERROR_INVALID or ANNALS_ERROR_LIMIT, naming the place.
 */
char *cypher_compile(const CypherGraph *graph, const char *text,
		     const GArray *columns, GPtrArray *parameters, char **note,
		     GError **error);
