#include "indexer/mail/threads/series.h"

#include "indexer/mail/parse/message.h"

gboolean
series_update(Db *db, const Ids *threads, GError **error)
{
	static const char select_sql[] =
		"SELECT p.id, m.thread_id, m.id, p.filename"
		"  FROM messages m JOIN patches p ON p.message_id = m.id"
		" WHERE m.thread_id = ANY ($1) AND m.has_patch"
		"   AND p.has_bare_number"
		" ORDER BY m.thread_id, m.sent_at, m.message_id, p.ord";
	static const char update_sql[] =
		"UPDATE patches p"
		"   SET series_version = coalesce(v.version, p.own_version)"
		"  FROM unnest($1, $2) v(id, version)"
		" WHERE p.id = v.id AND p.series_version"
		"       IS DISTINCT FROM coalesce(v.version, p.own_version)";
	g_autoptr(PGresult) rows =
		db_query(db, select_sql, DB_PARAMS(ids_param(threads)), error);
	if (!rows || PQntuples(rows) == 0)
		return rows != NULL;

	int count = PQntuples(rows);
	g_autofree const char **filenames = g_new(const char *, count);
	g_autofree gint64 *messages = g_new(gint64, count);
	g_autoptr(GPtrArray) versions = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Ids) patches = ids_new();

	g_ptr_array_set_size(versions, count);
	ids_add_column(patches, rows, 0);
	for (int row = 0, first = 0; row < count; row++) {
		messages[row] = db_get_int(rows, row, 2);
		filenames[row] = db_get_text(rows, row, 3);
		if (row + 1 < count &&
		    db_get_int(rows, row + 1, 1) == db_get_int(rows, row, 1))
			continue;
		series_from_thread(filenames + first, messages + first,
				   (gsize)row + 1 - (gsize)first,
				   (char **)versions->pdata + first);
		first = row + 1;
	}
	return db_exec(db, update_sql,
		       DB_PARAMS(ids_param(patches), texts_param(versions)),
		       error);
}
