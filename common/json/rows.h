/*
 * common/json/rows.h - from a statement's rows to JSON objects
 *
 * A column may be bool, int4, int8, timestamptz, text, text[] or json.
 */
#pragma once

#include "common/db/db.h"
#include "common/json/fields.h"

/*
 * Sets a field for each column, of the column's name. A name that begins with
 * "_" is left out, and one that ends in "?" is left out when NULL.
 */
void result_put_row(json_t *object, const PGresult *rows, int row);

/* Appends an object for each row. */
void result_push_all(json_t *array, const PGresult *rows);

/* Runs a statement and appends an object for each row. */
gboolean result_push_rows(json_t *array, Db *db, const char *sql,
			  const DbParam *params, GError **error);

/* Runs a statement and sets the fields of its first row, if it has one. */
gboolean result_put_query(json_t *object, Db *db, const char *sql,
			  const DbParam *params, GError **error);

/* Within SQL: a query's rows as one json value, an array of objects. */
#define JSON_ROWS(query)                                                       \
	"(SELECT coalesce(json_agg(r), '[]') FROM (" query ") r)"
