/*
 * query/sql/guard.h - which statements callers may run
 *
 * The first of several layers: it sees what PostgreSQL's parser sees, and so
 * nothing inside a view or a function. docs/sql.md has the others.
 */
#pragma once

#include "common/json/fields.h"

/* The longest statement that a tool may accept for sql_parse(). */
#define SQL_MAX_SIZE (64 << 10)

typedef enum {
	SQL_ANY_READ,	 /* a query, SHOW, or EXPLAIN of a query */
	SQL_QUERY_ALONE, /* what EXPLAIN can stand before */
} SqlWanted;

#define CYPHER_USAGE                                                           \
	"\nhint: Write SELECT * FROM cypher('annals', $$ MATCH (a:Author) RETURN a.name $$) AS (name agtype)."

/*
 * libpg_query's tree, for the caller to release. It holds for these very bytes,
 * read as UTF-8 with standard_conforming_strings on. Any thread may call it.
 * Fails with ANNALS_ERROR_INVALID or ANNALS_ERROR_LIMIT, naming the cause.
 */
json_t *sql_parse(const char *sql, GError **error);

/* Passes the tree of one statement that only reads. */
gboolean sql_check(const json_t *tree, SqlWanted wanted, GError **error);

/* Of a qualified name in the tree. NULL if that ends in a star or a subscript.
 */
const char *sql_last_name(const json_t *names);
gboolean sql_is_cypher(const json_t *names);
