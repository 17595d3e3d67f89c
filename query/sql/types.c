/*
 * query/sql/types.c - typed cells
 */
#include "query/sql/types.h"

#include <float.h>
#include <math.h>

#include "common/db/oids.h"

/* Beyond this, JavaScript would read another number. */
#define MAX_EXACT_INTEGER ((G_GINT64_CONSTANT(1) << 53) - 1)

PGresult *
sql_types_load(Db *db, GError **error)
{
	g_autoptr(PGresult) rows = PQexec(
		db_connection(db),
		"SELECT oid, format_type(oid, NULL),"
		"       CASE WHEN typinput = 'array_in'::regproc AND typdelim = ','"
		"            THEN typelem END"
		"  FROM pg_type");

	return db_check(db, rows, error) ? g_steal_pointer(&rows) : NULL;
}

static Oid
get_oid(const PGresult *rows, int row, int column)
{
	return (Oid)g_ascii_strtoull(PQgetvalue(rows, row, column), NULL, 10);
}

SqlType
sql_types_find(const PGresult *catalog, Oid oid)
{
	for (int row = 0; row < PQntuples(catalog); row++) {
		if (get_oid(catalog, row, 0) != oid)
			continue;

		Oid element = get_oid(catalog, row, 2);
		return (SqlType){ .name = PQgetvalue(catalog, row, 1),
				  .scalar = element ? element : oid,
				  .is_array = element != 0 };
	}
	return (SqlType){ .name = "unknown", .scalar = oid };
}

static int
significant_digits(const char *text)
{
	int digits = 0, zeros = 0;

	for (; *text && g_ascii_tolower(*text) != 'e'; text++) {
		if (*text == '0') {
			zeros += digits > 0;
		} else if (g_ascii_isdigit(*text)) {
			digits += zeros + 1;
			zeros = 0;
		}
	}
	return digits;
}

/* NULL where there is no such number in JSON. */
static json_t *
to_number(const char *text, gboolean is_float)
{
	double real = g_ascii_strtod(text, NULL);
	gint64 whole;

	if (g_ascii_string_to_signed(text, 10, -MAX_EXACT_INTEGER,
				     MAX_EXACT_INTEGER, &whole, NULL))
		return json_integer(whole);
	if (is_float)
		return json_real(real);

	int digits = significant_digits(text);
	gboolean exact = digits <= DBL_DIG && (digits == 0 || isnormal(real));
	return exact && fabs(real) < (double)MAX_EXACT_INTEGER ?
		       json_real(real) :
		       NULL;
}

/* Infinity and years before 1 or after 9999 stay as they are. */
static json_t *
to_time(const char *text)
{
	const int day = sizeof "2024-06-01" - 1;
	int size = (int)strlen(text);

	if (!g_str_has_suffix(text, "+00") || size <= day || text[day] != ' ')
		return NULL;
	return json_sprintf("%.*sT%.*sZ", day, text, size - day - 4,
			    text + day + 1);
}

/* Numbers that a double would change become strings, as they do in a cell. */
static json_t *
to_document(const char *text)
{
	g_autoptr(GString) safe = g_string_new(NULL);
	gboolean in_string = FALSE;

	for (gsize size; *text; text += size) {
		size = in_string && text[0] == '\\' && text[1] ? 2 : 1;
		in_string ^= *text == '"';
		if (in_string || !(*text == '-' || g_ascii_isdigit(*text))) {
			g_string_append_len(safe, text, (gssize)size);
			continue;
		}
		size = strspn(text, "0123456789+-.eE");

		g_autofree char *digits = g_strndup(text, size);
		g_autoptr(json_t) number = to_number(digits, FALSE);
		g_string_append_printf(safe, number ? "%s" : "\"%s\"", digits);
	}
	return json_loads(safe->str, JSON_DECODE_ANY, NULL);
}

static json_t *
to_scalar(Oid type, const char *text)
{
	json_t *value = NULL;

	switch (type) {
	case OID_BOOL:
		return json_boolean(*text == 't');
	case OID_INT2:
	case OID_INT4:
	case OID_INT8:
	case OID_OID:
	case OID_NUMERIC:
		value = to_number(text, FALSE);
		break;
	case OID_FLOAT4:
	case OID_FLOAT8:
		value = to_number(text, TRUE);
		break;
	case OID_JSON:
	case OID_JSONB:
		value = to_document(text);
		break;
	case OID_TIMESTAMPTZ:
		value = to_time(text);
		break;
	default:
		break;
	}
	return value ? value : json_text(text);
}

static json_t *
read_element(Oid type, const char **cursor)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const char *at = *cursor;
	gboolean quoted = *at == '"';

	for (at += quoted; *at && !strchr(quoted ? "\"" : ",}", *at); at++) {
		at += *at == '\\' && at[1];
		g_string_append_c(text, *at);
	}
	*cursor = at + (quoted && *at);
	if (!quoted && g_str_equal(text->str, "NULL"))
		return json_null();
	return to_scalar(type, text->str);
}

/* From an opening brace to past its match. Arrays have at most 6 levels. */
static json_t *
read_array(Oid type, const char **cursor)
{
	json_t *array = json_array();

	for (++*cursor; **cursor && **cursor != '}'; *cursor += **cursor == ',')
		json_array_append_new(
			array, **cursor == '{' ? read_array(type, cursor) :
						 read_element(type, cursor));
	*cursor += **cursor == '}';
	return array;
}

gsize
sql_value_count(const SqlType *type, const char *text)
{
	gsize count = 1;

	if (type->is_array || type->scalar == OID_JSON ||
	    type->scalar == OID_JSONB)
		for (; *text; text++)
			count += *text == ',' || *text == '[' || *text == '{';
	return count;
}

json_t *
sql_value_to_json(const SqlType *type, const char *text)
{
	if (!type->is_array)
		return to_scalar(type->scalar, text);

	/* One that does not start at 1 begins with its bounds. */
	return *text == '{' ? read_array(type->scalar, &text) : json_text(text);
}
