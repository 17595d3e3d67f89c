/*
 * query/sql/catalog.h - what the database says of itself
 *
 * For tools with TOOL_SNAPSHOT.
 */
#pragma once

#include "common/db/db.h"
#include "common/json/fields.h"

/* Call it first: it keeps the history from being dropped under the snapshot. */
gboolean catalog_begin(Db *db, GError **error);

/* Runs a statement whose one cell is JSON, as text. Returns a new value. */
json_t *catalog_json(Db *db, const char *sql, const DbParam *params,
		     GError **error);

/* A relation's columns: [{name, type, nullable, default, description}]. */
json_t *catalog_columns(Db *db, gint64 oid, GError **error);
