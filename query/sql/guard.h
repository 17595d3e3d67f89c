/*
 * query/sql/guard.h - which statements callers may run
 *
 * The first of several layers: it sees what PostgreSQL's parser sees, and so
 * nothing inside a view or a function. docs/sql.md has the others.
 */
#pragma once

#include <glib.h>

/* The longest statement that a tool may accept for sql_check(). */
#define SQL_MAX_SIZE (64 << 10)

typedef enum {
	SQL_ANY_READ,	 /* a query, SHOW, or EXPLAIN of a query */
	SQL_QUERY_ALONE, /* what EXPLAIN can stand before */
} SqlWanted;

/*
 * Passes one statement that only reads. Fails with ANNALS_ERROR_INVALID, or
 * ANNALS_ERROR_LIMIT, naming the cause. The verdict holds for these very bytes,
 * read as UTF-8 with standard_conforming_strings on. Any thread may call it.
 */
gboolean sql_check(const char *sql, SqlWanted wanted, GError **error);
