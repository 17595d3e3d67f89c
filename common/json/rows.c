#include "common/json/rows.h"

#include "common/db/oids.h"

static void
put_cell(json_t *object, const char *key, const PGresult *rows, int row,
	 int column)
{
	g_auto(GStrv) texts = NULL;

	switch (PQftype(rows, column)) {
	case OID_BOOL:
		json_put_bool(object, key, db_get_bool(rows, row, column));
		break;
	case OID_INT4:
	case OID_INT8:
		json_put_int(object, key, db_get_int(rows, row, column));
		break;
	case OID_TIMESTAMPTZ:
		json_put_time(object, key, db_get_time(rows, row, column));
		break;
	case OID_TEXT_ARRAY:
		texts = db_get_texts(rows, row, column);
		json_put(object, key, json_texts((const char *const *)texts));
		break;
	case OID_JSON:
		json_put(object, key,
			 json_loads(db_get_text(rows, row, column),
				    JSON_DECODE_ANY, NULL));
		break;
	default:
		if (PQftype(rows, column) != OID_TEXT)
			g_error("column \"%s\" has no JSON form; cast it to a type of common/json/rows.h",
				key);
		json_put_text(object, key, db_get_text(rows, row, column));
	}
}

void
result_put_row(json_t *object, const PGresult *rows, int row)
{
	for (int column = 0; column < PQnfields(rows); column++) {
		const char *name = PQfname(rows, column);
		g_autofree char *key = g_strndup(name, strcspn(name, "?"));

		if (name[0] == '_')
			continue;
		if (!PQgetisnull(rows, row, column))
			put_cell(object, key, rows, row, column);
		else if (!g_str_has_suffix(name, "?"))
			json_put(object, key, json_null());
	}
}

void
result_push_all(json_t *array, const PGresult *rows)
{
	for (int row = 0; row < PQntuples(rows); row++)
		result_put_row(json_push_object(array), rows, row);
}

gboolean
result_push_rows(json_t *array, Db *db, const char *sql, const DbParam *params,
		 GError **error)
{
	g_autoptr(PGresult) rows = db_query(db, sql, params, error);

	result_push_all(array, rows);
	return rows != NULL;
}

gboolean
result_put_query(json_t *object, Db *db, const char *sql, const DbParam *params,
		 GError **error)
{
	g_autoptr(PGresult) rows = db_query(db, sql, params, error);

	if (rows && PQntuples(rows) > 0)
		result_put_row(object, rows, 0);
	return rows != NULL;
}
