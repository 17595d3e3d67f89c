#include "query/mail/patch_index.h"

#include "common/error.h"
#include "common/postings/postings.h"

enum {
	ID,
	PAGE_COUNT,
	MESSAGE_IDS
};

/* The pages of one segment, among the rows of all. */
typedef struct {
	const PGresult *rows;
	int first, end;
} Pages;

static const guint8 *
find_page(guint32 page, gsize *size, gpointer data)
{
	const Pages *pages = data;

	for (int row = pages->first; row < pages->end; row++)
		if (db_get_int(pages->rows, row, 1) == page)
			return db_get_bytes(pages->rows, row, 2, size);
	*size = 0;
	return (const guint8 *)"";
}

static PGresult *
load_pages(Db *db, const PGresult *segments, const TrigramQuery *query,
	   GError **error)
{
	static const char sql[] =
		"SELECT segment, page, lists FROM unnest($1, $2) w(segment, page)"
		"  JOIN patch_pages USING (segment, page) ORDER BY segment";
	g_autoptr(Ids) ids = ids_new();
	g_autoptr(Ids) numbers = ids_new();

	for (int row = 0; row < PQntuples(segments); row++) {
		guint32 count = (guint32)db_get_int(segments, row, PAGE_COUNT);
		g_autofree Bitset *wanted = bitset_new(count);

		postings_pages_for(query, count, wanted);
		bitset_foreach(page, wanted, count) {
			ids_add(ids, (guint32)db_get_int(segments, row, ID));
			ids_add(numbers, (guint32)page);
		}
	}

	g_autoptr(PGresult) rows = db_query(
		db, sql, DB_PARAMS(ids_param(ids), ids_param(numbers)), error);
	if (rows && PQntuples(rows) != (int)ids->len)
		return fail_null(
			error, ANNALS_ERROR_DAMAGED,
			"the index of patches lacks a page\n"
			"hint: \"annals-index mail reparse\" builds it again.");
	return g_steal_pointer(&rows);
}

Ids *
patch_index_select(Db *db, const TrigramQuery *query, GError **error)
{
	g_autoptr(PGresult) segments = db_query(
		db,
		"SELECT id, page_count, message_ids FROM patch_segments ORDER BY id",
		NULL, error);
	g_autoptr(PGresult) rows =
		segments ? load_pages(db, segments, query, error) : NULL;
	g_autoptr(Ids) selected = ids_new();
	Pages pages = { rows, 0, 0 };

	if (!rows)
		return NULL;
	for (int row = 0; row < PQntuples(segments); row++) {
		g_autoptr(Ids) messages = ids_new();

		pages.first = pages.end;
		while (pages.end < PQntuples(rows) &&
		       db_get_int(rows, pages.end, 0) ==
			       db_get_int(segments, row, ID))
			pages.end++;
		ids_add_array(messages, segments, row, MESSAGE_IDS);

		g_autofree Bitset *texts = postings_select(
			query, messages->len,
			(guint32)db_get_int(segments, row, PAGE_COUNT),
			find_page, &pages, error);
		if (!texts)
			return NULL;
		bitset_foreach(text, texts, messages->len)
			ids_add(selected, ids_data(messages)[text]);
	}
	return g_steal_pointer(&selected);
}
