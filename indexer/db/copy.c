#include "indexer/db/copy.h"

#define FULL_BYTES (4 << 20)
#define SEND_BYTES (1 << 20)

struct Copy {
	const char *sql;
	GByteArray *rows;
};

Copy *
copy_new(const char *sql)
{
	Copy *copy = g_new(Copy, 1);

	*copy = (Copy){ sql, g_byte_array_new() };
	return copy;
}

void
copy_free(Copy *copy)
{
	g_byte_array_unref(copy->rows);
	g_free(copy);
}

/* A narrow integer is a DB_INT whose count is its width. */
DbParam
copy_int4(gint64 value)
{
	return (DbParam){ .type = DB_INT, .number = value, .count = 4 };
}

DbParam
copy_int2(gint64 value)
{
	return (DbParam){ .type = DB_INT, .number = value, .count = 2 };
}

static void
add_cell(GByteArray *rows, const DbParam *cell)
{
	guint start = rows->len + 4;

	g_byte_array_set_size(rows, start);
	if (!cell->is_null) {
		db_param_encode(cell, rows);
		if (cell->type == DB_INT && cell->count > 0)
			g_byte_array_remove_range(rows, start,
						  8 - (guint)cell->count);
	}

	guint32 length =
		GUINT32_TO_BE(cell->is_null ? G_MAXUINT32 : rows->len - start);
	memcpy(rows->data + start - 4, &length, sizeof length);
}

void
copy_add(Copy *copy, const DbParam *cells)
{
	guint8 count[2] = { 0, 0 };

	while (cells[count[1]].type != DB_END)
		count[1]++;
	g_byte_array_append(copy->rows, count, sizeof count);
	for (guint i = 0; i < count[1]; i++)
		add_cell(copy->rows, &cells[i]);
}

gboolean
copy_flush(Copy *copy, Db *db, GError **error)
{
	/* The signature, then no flags and no header extension. */
	static const char header[19] = "PGCOPY\n\377\r\n";
	PGconn *connection = db_connection(db);
	GByteArray *rows = copy->rows;

	if (rows->len == 0)
		return TRUE;
	if (!db_script(db, copy->sql, error))
		return FALSE;

	/* A failure to send shows in the result. */
	PQputCopyData(connection, header, sizeof header);
	for (guint at = 0; at < rows->len; at += SEND_BYTES)
		PQputCopyData(connection, (const char *)rows->data + at,
			      (int)MIN(SEND_BYTES, rows->len - at));
	PQputCopyData(connection, "\377\377", 2);
	PQputCopyEnd(connection, NULL);
	g_byte_array_set_size(rows, 0);

	g_autoptr(PGresult) result = PQgetResult(connection);
	gboolean sent = db_check(db, result, error);
	PQclear(PQgetResult(connection));
	return sent;
}

gboolean
copy_flush_if_full(Copy *copy, Db *db, GError **error)
{
	return copy->rows->len < FULL_BYTES || copy_flush(copy, db, error);
}
