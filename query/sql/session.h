/*
 * query/sql/session.h - a caller's statement, in a transaction that is undone
 *
 * For tools with TOOL_OWN_TRANSACTION. These are the layers behind the guard,
 * and hold without it. Ending a session forgets the connection's prepared
 * statements, so db_query() is not for use on it.
 */
#pragma once

#include "query/sql/statement.h"

typedef struct SqlSession SqlSession;

typedef enum {
	SQL_ROW,
	SQL_DONE,      /* the result has the columns, and no row */
	SQL_OVERSIZED, /* the next row, or an error, is too large to read */
	SQL_FAILED,
} SqlStep;

/* Begins the read-only transaction and takes its snapshot. */
SqlSession *sql_session_begin(ToolCall *call, GError **error);

/* Once in a session. */
gboolean sql_session_send(SqlSession *session, const Statement *statement,
			  GError **error);

/*
 * Lends a result of one row, as text, until the next step. Any step but SQL_ROW
 * is the last. PostgreSQL's errors read as psql's do, and are masked.
 */
SqlStep sql_session_next(SqlSession *session, const PGresult **result,
			 GError **error);

/* Rolls back and cleans up; or cancels a statement that is not finished. */
void sql_session_end(SqlSession *session);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqlSession, sql_session_end)
