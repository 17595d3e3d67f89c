/*
 * query/sql/statement.h - a caller's statement, made ready to run
 */
#pragma once

#include "common/tool/tool.h"
#include "query/sql/guard.h"

typedef struct {
	const char *given; /* the caller's, which must outlive it */
	char *sql;
	GPtrArray *parameters; /* the text of $1, $2 and so on */
} Statement;

/*
 * Compiles each cypher() in "sql", and puts what is to run through the guard.
 * The audit log is told of a refusal, and the call gets the compiler's note.
 */
Statement *statement_prepare(ToolCall *call, const char *sql, SqlWanted wanted,
			     GError **error);
void statement_free(Statement *statement);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Statement, statement_free)
