#include "indexer/mail/store/screen.h"

#include "indexer/mail/input/entry.h"

enum {
	POSITION,
	ID,
	LISTS,
	PACKED
};

gboolean
raw_begins_with(GBytes *whole, GBytes *part)
{
	Span all = span_trim_end(span_of_bytes(whole));
	Span start = span_trim_end(span_of_bytes(part));

	return start.size > 0 && start.size <= all.size &&
	       memcmp(all.data, start.data, start.size) == 0;
}

gboolean
raw_completes(GBytes *whole, GBytes *part)
{
	Span all = span_of_bytes(whole), start = span_of_bytes(part);

	return span_trim_end(start).size < span_trim_end(all).size &&
	       (raw_begins_with(whole, part) || entry_lost_quotes(all, start));
}

/*
 * Has a row for each arrival that is stored or forgotten. The stored bytes come
 * with it if they are fewer than the arrival's.
 */
static PGresult *
find_stored(Db *db, const GPtrArray *arrivals, GError **error)
{
	static const char sql[] =
		"SELECT a.n - 1, r.id, r.lists,"
		"       CASE WHEN r.size < a.size THEN r.packed END"
		"  FROM unnest($1, $2) WITH ORDINALITY a(message_id, size, n)"
		"  LEFT JOIN raw_messages r USING (message_id)"
		"  LEFT JOIN forgotten_messages f USING (message_id)"
		" WHERE r.id IS NOT NULL OR f.message_id IS NOT NULL";
	g_autofree const char **names = g_new0(const char *, arrivals->len + 1);
	g_autofree gint64 *sizes = g_new0(gint64, arrivals->len + 1);

	for (guint i = 0; i < arrivals->len; i++) {
		const Arrival *arrival = arrivals->pdata[i];

		names[i] = arrival->message_id;
		sizes[i] = (gint64)g_bytes_get_size(arrival->raw);
	}
	return db_query(db, sql,
			DB_PARAMS(db_texts(names, arrivals->len),
				  db_longs(sizes, arrivals->len)),
			error);
}

/* A replacement belongs to the stored copy's lists as well as to its own. */
static void
inherit_lists(Arrival *arrival, GStrv stored_lists, const char *list)
{
	g_autoptr(Provenance) shared = arrival->provenance;
	g_autoptr(GStrvBuilder) lists = g_strv_builder_new();

	g_strv_builder_addv(lists, (const char **)stored_lists);
	if (!g_strv_contains((const char *const *)stored_lists, list))
		g_strv_builder_add(lists, list);
	arrival->provenance = provenance_new(
		g_strv_builder_end(lists), shared->source_id, shared->profile,
		shared->archive_month, shared->archive_base);
}

gboolean
screen_arrivals(Db *db, GPtrArray *arrivals, const char *list, GError **error)
{
	if (arrivals->len == 0)
		return TRUE;

	g_autoptr(PGresult) rows = find_stored(db, arrivals, error);
	if (!rows)
		return FALSE;

	for (guint i = 0; i < arrivals->len; i++)
		((Arrival *)arrivals->pdata[i])->fate = ARRIVAL_NEW;

	for (int row = 0; row < PQntuples(rows); row++) {
		Arrival *arrival =
			arrivals->pdata[db_get_int(rows, row, POSITION)];
		g_auto(GStrv) lists = db_get_texts(rows, row, LISTS);
		g_autoptr(GBytes) stored = raw_unpack(rows, row, PACKED);

		arrival->id = (guint32)db_get_int(rows, row, ID);
		arrival->fate = ARRIVAL_KNOWN;
		if (stored && raw_completes(arrival->raw, stored)) {
			arrival->fate = ARRIVAL_REPLACES;
			inherit_lists(arrival, lists, list);
		} else if (arrival->id &&
			   !g_strv_contains((const char *const *)lists, list)) {
			arrival->fate = ARRIVAL_CROSS_POST;
		}
	}
	return TRUE;
}
