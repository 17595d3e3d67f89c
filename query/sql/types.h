/*
 * query/sql/types.h - PostgreSQL's values, from their text form to JSON
 */
#pragma once

#include "common/db/db.h"
#include "common/json/fields.h"

typedef struct {
	const char *name; /* borrowed from the catalog */
	Oid scalar;	  /* the type itself, or that of its elements */
	gboolean is_array;
} SqlType;

/* The database's types, for the caller to clear. It prepares no statement. */
PGresult *sql_types_load(Db *db, GError **error);

SqlType sql_types_find(const PGresult *catalog, Oid oid);

/*
 * A new value: a boolean, a number, an array, the JSON itself or an RFC 3339
 * time. Anything else is a string, as is a number that a double would change.
 * Times must have been printed in ISO style and UTC.
 */
json_t *sql_value_to_json(const SqlType *type, const char *text);

/* At least as many as the JSON values that it would make. */
gsize sql_value_count(const SqlType *type, const char *text);
