/*
 * query/sql/hints.h - what to do about a statement that PostgreSQL has failed
 */
#pragma once

#define SQLSTATE_TIMEOUT "57014"

/* A sentence for that error in a caller's "sql", or NULL. */
const char *sql_hint(const char *sqlstate, const char *sql);
