/*
 * query/sql/catalog.h - what the database says of itself
 *
 * For tools with TOOL_SNAPSHOT.
 */
#pragma once

#include "common/db/db.h"
#include "common/json/fields.h"

/* Whether the row "c" of pg_class is a table or a view that we may read. */
#define SQL_IS_READABLE                                                        \
	"relkind IN ('r', 'p', 'v', 'm', 'f')"                                 \
	" AND has_schema_privilege(relnamespace, 'USAGE')"                     \
	" AND has_any_column_privilege(c.oid, 'SELECT')"

/* Runs a statement whose one cell is JSON, as text. Returns a new value. */
json_t *catalog_json(Db *db, const char *sql, const DbParam *params,
		     GError **error);

/* A relation's columns: [{name, type, nullable, default, description}]. */
json_t *catalog_columns(Db *db, gint64 oid, GError **error);
