#include "common/db/ids.h"

Ids *
ids_new(void)
{
	return g_array_sized_new(FALSE, FALSE, sizeof(guint32), 16);
}

void
ids_add(Ids *ids, guint32 id)
{
	g_array_append_val(ids, id);
}

void
ids_add_column(Ids *ids, const PGresult *rows, int column)
{
	for (int row = 0; row < PQntuples(rows); row++)
		ids_add(ids, (guint32)db_get_int(rows, row, column));
}

void
ids_add_array(Ids *ids, const PGresult *rows, int row, int column)
{
	/* Five words of header, then a length and a value for each member. */
	const gsize first_value = 6 * sizeof(guint32);
	gsize size = 0;
	const guint8 *array = db_get_bytes(rows, row, column, &size);
	guint before = ids->len;
	guint32 id;

	if (size < first_value)
		return;

	guint count =
		(guint)((size - first_value + sizeof id) / (2 * sizeof id));
	g_array_set_size(ids, before + count);
	for (gsize i = 0; i < count; i++) {
		memcpy(&id, array + first_value + i * 2 * sizeof id, sizeof id);
		ids_data(ids)[before + i] = GUINT32_FROM_BE(id);
	}
}

gboolean
ids_query(Ids *ids, Db *db, const char *sql, const DbParam *params,
	  GError **error)
{
	g_autoptr(PGresult) rows = db_query(db, sql, params, error);

	if (rows)
		ids_add_column(ids, rows, 0);
	return rows != NULL;
}

static int
compare_ids(gconstpointer a, gconstpointer b)
{
	guint32 one = *(const guint32 *)a, other = *(const guint32 *)b;

	return (one > other) - (one < other);
}

void
ids_sort(Ids *ids)
{
	guint32 *all = (guint32 *)ids->data;
	guint kept = 0;

	g_array_sort(ids, compare_ids);
	for (guint i = 0; i < ids->len; i++)
		if (kept == 0 || all[i] != all[kept - 1])
			all[kept++] = all[i];
	g_array_set_size(ids, kept);
}

guint
ids_position(const Ids *ids, guint32 id)
{
	guint low = 0, high = ids->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (ids_data(ids)[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

gboolean
ids_contain(const Ids *ids, guint32 id)
{
	guint at = ids_position(ids, id);

	return at < ids->len && ids_data(ids)[at] == id;
}

gboolean
ids_find(const Ids *ids, guint32 id, guint *index)
{
	for (guint i = 0; i < ids->len; i++)
		if (ids_data(ids)[i] == id) {
			if (index)
				*index = i;
			return TRUE;
		}
	return FALSE;
}

DbParam
ids_param(const Ids *ids)
{
	return db_ints((const guint32 *)ids->data, ids->len);
}

DbParam
ids_round(const Ids *ids, guint at, guint most)
{
	return db_ints(ids_data(ids) + at, MIN(most, ids->len - at));
}

GArray *
longs_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(gint64));
}

DbParam
longs_param(const GArray *longs)
{
	return db_longs((const gint64 *)longs->data, longs->len);
}

DbParam
texts_param(const GPtrArray *texts)
{
	return db_texts((const char *const *)texts->pdata, texts->len);
}
