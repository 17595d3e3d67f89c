/*
 * common/db/values.c - values to and from PostgreSQL's binary format
 */
#include "common/db/db.h"

#include "common/db/oids.h"

/* PostgreSQL counts microseconds from the start of 2000. */
#define POSTGRES_EPOCH 946684800

/* Dimensions, flags, element type, then one dimension's length and base. */
#define ARRAY_HEADER_SIZE 20

DbParam
db_bool(gboolean value)
{
	return (DbParam){ .type = DB_BOOL, .number = value != FALSE };
}

DbParam
db_int(gint64 value)
{
	return (DbParam){ .type = DB_INT, .number = value };
}

DbParam
db_time(gint64 unix_seconds)
{
	return (DbParam){ .type = DB_TIME, .number = unix_seconds };
}

DbParam
db_text(const char *utf8)
{
	return (DbParam){ .type = DB_TEXT,
			  .is_null = !utf8,
			  .data = utf8,
			  .count = utf8 ? strlen(utf8) : 0 };
}

DbParam
db_bytes(const void *data, gsize size)
{
	return (DbParam){ .type = DB_BYTES, .data = data, .count = size };
}

DbParam
db_ints(const guint32 *values, gsize n)
{
	return (DbParam){ .type = DB_INTS, .data = values, .count = n };
}

DbParam
db_longs(const gint64 *values, gsize n)
{
	return (DbParam){ .type = DB_LONGS, .data = values, .count = n };
}

DbParam
db_texts(const char *const *utf8, gsize n)
{
	return (DbParam){ .type = DB_TEXTS, .data = utf8, .count = n };
}

DbParam
db_optional(gboolean present, DbParam value)
{
	value.is_null |= !present;
	return value;
}

static void
put_integer(GByteArray *out, guint64 value, guint width)
{
	guint64 big_endian = GUINT64_TO_BE(value);

	g_byte_array_append(out, (guint8 *)&big_endian + 8 - width, width);
}

static void
put_array(GByteArray *out, const DbParam *array, Oid element_type)
{
	const guint64 header[] = { 1, 0, element_type, array->count, 1 };

	for (gsize i = 0; i < G_N_ELEMENTS(header); i++)
		put_integer(out, header[i], 4);

	for (gsize i = 0; i < array->count; i++) {
		if (element_type == OID_INT4) {
			put_integer(out, 4, 4);
			put_integer(out, ((const guint32 *)array->data)[i], 4);
		} else if (element_type == OID_INT8) {
			put_integer(out, 8, 4);
			put_integer(out, ((const guint64 *)array->data)[i], 8);
		} else {
			const char *text = ((char *const *)array->data)[i];

			put_integer(out, text ? strlen(text) : G_MAXUINT32, 4);
			if (text)
				g_byte_array_append(out, (const guint8 *)text,
						    (guint)strlen(text));
		}
	}
}

void
db_param_encode(const DbParam *param, GByteArray *out)
{
	switch (param->type) {
	case DB_BOOL:
		put_integer(out, (guint64)param->number, 1);
		break;
	case DB_INT:
		put_integer(out, (guint64)param->number, 8);
		break;
	case DB_TIME:
		put_integer(out,
			    (guint64)(param->number - POSTGRES_EPOCH) *
				    G_USEC_PER_SEC,
			    8);
		break;
	case DB_TEXT:
	case DB_BYTES:
		g_byte_array_append(out, param->data, (guint)param->count);
		break;
	case DB_INTS:
		put_array(out, param, OID_INT4);
		break;
	case DB_LONGS:
		put_array(out, param, OID_INT8);
		break;
	case DB_TEXTS:
		put_array(out, param, OID_TEXT);
		break;
	case DB_END:
		g_assert_not_reached();
	}
}

static gint64
get_integer(const char *bytes, int width)
{
	guint64 value = width > 0 && (guint8)bytes[0] >= 0x80 ? G_MAXUINT64 : 0;

	for (int i = 0; i < width; i++)
		value = value << 8 | (guint8)bytes[i];
	return (gint64)value;
}

gint64
db_get_int(const PGresult *rows, int row, int column)
{
	return get_integer(PQgetvalue(rows, row, column),
			   PQgetlength(rows, row, column));
}

gboolean
db_get_bool(const PGresult *rows, int row, int column)
{
	return db_get_int(rows, row, column) != 0;
}

gint64
db_get_time(const PGresult *rows, int row, int column)
{
	if (PQgetisnull(rows, row, column))
		return 0;
	return db_get_int(rows, row, column) / G_USEC_PER_SEC + POSTGRES_EPOCH;
}

const char *
db_get_text(const PGresult *rows, int row, int column)
{
	if (PQgetisnull(rows, row, column))
		return NULL;
	return PQgetvalue(rows, row, column);
}

const guint8 *
db_get_bytes(const PGresult *rows, int row, int column, gsize *size)
{
	*size = (gsize)PQgetlength(rows, row, column);
	return (const guint8 *)db_get_text(rows, row, column);
}

GStrv
db_get_texts(const PGresult *rows, int row, int column)
{
	g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
	const char *array = PQgetvalue(rows, row, column);
	gint64 size = PQgetlength(rows, row, column);

	for (gint64 at = ARRAY_HEADER_SIZE; at < size;) {
		gint64 length = get_integer(array + at, 4);

		at += 4;
		if (length < 0)
			continue;
		g_autofree char *text = g_strndup(array + at, (gsize)length);
		g_strv_builder_add(texts, text);
		at += length;
	}
	return g_strv_builder_end(texts);
}
