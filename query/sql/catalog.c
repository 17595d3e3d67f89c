/*
 * query/sql/catalog.c - reading the system catalogs
 */
#include "query/sql/catalog.h"

#include "common/error.h"

json_t *
catalog_json(Db *db, const char *sql, const DbParam *params, GError **error)
{
	g_autoptr(PGresult) rows = db_query(db, sql, params, error);
	json_error_t why;

	if (!rows)
		return NULL;

	json_t *value = json_loads(db_get_text(rows, 0, 0), 0, &why);
	return value ? value :
		       fail_null(error, ANNALS_ERROR_DB,
				 "could not read the database's answer: %s",
				 why.text);
}

json_t *
catalog_columns(Db *db, gint64 oid, GError **error)
{
	static const char sql[] =
		"SELECT coalesce(json_agg(json_build_object("
		"         'name', attname,"
		"         'type', format_type(atttypid, atttypmod),"
		"         'nullable', NOT attnotnull,"
		"         'default', pg_get_expr(adbin, adrelid),"
		"         'description', col_description(attrelid, attnum))"
		"       ORDER BY attnum), '[]')::text"
		"  FROM pg_attribute"
		"  LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum"
		" WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped";

	return catalog_json(db, sql, DB_PARAMS(db_int(oid)), error);
}
