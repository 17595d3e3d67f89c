/*
 * A query's first few trigrams rule most segments out. So pages are fetched in
 * rounds: each tries the segments that are undecided, and then fetches, in one
 * statement, the pages at which they stopped.
 */
#include "query/mail/patch_index.h"

#include "common/error.h"
#include "common/postings/postings.h"

/* A segment that outlasts so many mostly has a match, and needs every page. */
#define FRUGAL_ROUNDS 6

typedef struct {
	guint32 id, page_count;
	guint32 first_page; /* among the pages of all segments */
	Ids *messages;	    /* of each text */
} Segment;

typedef struct {
	Cached cached;
	guint count;
	Segment all[];
} Segments;

typedef struct {
	Cached cached;
	gsize size;
	guint8 lists[];
} Page;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Segments, cached_unref)

typedef struct {
	const MailScope *scope;
	const Segment *segment; /* that is being tried */

	/* By their place among all pages. The cache alone might drop them. */
	GHashTable *pages;
	Ids *missing_places, *missing_segments, *missing_pages;
} Lookup;

static void
segments_clear(gpointer data)
{
	Segments *segments = data;

	for (guint i = 0; i < segments->count; i++)
		g_array_unref(segments->all[i].messages);
}

static Segments *
load_segments(Db *db, const MailScope *scope, GError **error)
{
	CacheKey key = mail_cache_key(scope, MAIL_PATCH_SEGMENTS);
	Segments *segments = cache_get(key);
	if (segments)
		return segments;

	g_autoptr(PGresult) rows = db_query(
		db,
		"SELECT id, page_count, message_ids FROM patch_segments ORDER BY id",
		NULL, error);
	if (!rows)
		return NULL;

	guint count = (guint)PQntuples(rows), pages = 0;
	segments = cached_new(sizeof *segments + count * sizeof(Segment),
			      segments_clear);
	segments->count = count;
	for (int row = 0; row < PQntuples(rows); row++) {
		Segment *segment = &segments->all[row];

		*segment = (Segment){ (guint32)db_get_int(rows, row, 0),
				      (guint32)db_get_int(rows, row, 1), pages,
				      ids_new() };
		pages += segment->page_count;
		ids_add_array(segment->messages, rows, row, 2);
		segments->cached.size +=
			segment->messages->len * sizeof(guint32);
	}
	cache_put(key, segments);
	return segments;
}

static CacheKey
page_key(const Lookup *lookup, guint32 place)
{
	CacheKey key = mail_cache_key(lookup->scope, MAIL_PATCH_PAGE);

	key.id = place;
	return key;
}

/* A page that is not at hand reads as empty, and is noted as missing. */
static const guint8 *
find_page(guint32 number, gsize *size, gpointer data)
{
	Lookup *lookup = data;
	guint32 place = lookup->segment->first_page + number;
	gpointer id = GUINT_TO_POINTER(place);
	Page *page = NULL;

	if (!g_hash_table_lookup_extended(lookup->pages, id, NULL,
					  (gpointer *)&page)) {
		page = cache_get(page_key(lookup, place));
		g_hash_table_insert(lookup->pages, id, page);
		if (!page) {
			ids_add(lookup->missing_places, place);
			ids_add(lookup->missing_segments, lookup->segment->id);
			ids_add(lookup->missing_pages, number);
		}
	}
	*size = page ? page->size : 0;
	return page ? page->lists : (const guint8 *)"";
}

static gboolean
fetch_missing(Lookup *lookup, Db *db, GError **error)
{
	static const char sql[] =
		"SELECT place, lists FROM unnest($1, $2, $3) w(place, segment, page),"
		"  LATERAL (SELECT lists FROM patch_pages"
		"            WHERE segment = w.segment AND page = w.page LIMIT 1) p";
	if (lookup->missing_pages->len == 0)
		return TRUE;

	g_autoptr(PGresult) rows =
		db_query(db, sql,
			 DB_PARAMS(ids_param(lookup->missing_places),
				   ids_param(lookup->missing_segments),
				   ids_param(lookup->missing_pages)),
			 error);
	if (!rows)
		return FALSE;
	if (PQntuples(rows) != (int)lookup->missing_pages->len)
		return fail(
			error, ANNALS_ERROR_DAMAGED,
			"the index of patches lacks a page\n"
			"hint: \"annals-index mail reparse\" builds it again.");

	for (int row = 0; row < PQntuples(rows); row++) {
		guint32 place = (guint32)db_get_int(rows, row, 0);
		gsize size = 0;
		const guint8 *lists = db_get_bytes(rows, row, 1, &size);
		Page *page = cached_new(sizeof *page + size, NULL);

		page->size = size;
		memcpy(page->lists, lists, size);
		cache_put(page_key(lookup, place), page);
		g_hash_table_insert(lookup->pages, GUINT_TO_POINTER(place),
				    page);
	}
	g_array_set_size(lookup->missing_places, 0);
	g_array_set_size(lookup->missing_segments, 0);
	g_array_set_size(lookup->missing_pages, 0);
	return TRUE;
}

static void
want_all_pages(Lookup *lookup, const TrigramQuery *query)
{
	guint32 count = lookup->segment->page_count;
	g_autofree Bitset *wanted = bitset_new(count);
	gsize size = 0;

	postings_pages_for(query, count, wanted);
	bitset_foreach(page, wanted, count)
		find_page((guint32)page, &size, lookup);
}

static gboolean
is_among(const Facts *facts, const Bitset *among, guint32 message)
{
	return message < facts->id_limit && bitset_has(among, message);
}

/* The segments that hold any of those messages. */
static GPtrArray *
segments_with(Segments *segments, const Facts *facts, const Bitset *among)
{
	GPtrArray *with = g_ptr_array_new();

	for (guint s = 0; s < segments->count; s++) {
		const Ids *messages = segments->all[s].messages;
		guint i = 0;

		while (i < messages->len &&
		       !is_among(facts, among, ids_data(messages)[i]))
			i++;
		if (i < messages->len)
			g_ptr_array_add(with, &segments->all[s]);
	}
	return with;
}

Bitset *
patch_index_select(ToolCall *call, const MailScope *scope, const Facts *facts,
		   const TrigramQuery *query, const Bitset *among,
		   gboolean *incomplete, GError **error)
{
	g_autoptr(Segments) segments = load_segments(call->db, scope, error);
	if (!segments)
		return NULL;

	g_autoptr(GPtrArray) undecided = segments_with(segments, facts, among);
	g_autoptr(GHashTable) pages =
		g_hash_table_new_full(NULL, NULL, NULL, cached_unref);
	g_autoptr(Ids) missing_places = ids_new();
	g_autoptr(Ids) missing_segments = ids_new();
	g_autoptr(Ids) missing_pages = ids_new();
	g_autofree Bitset *selected = bitset_new(facts->id_limit);
	Lookup lookup = {
		scope,	      NULL, pages, missing_places, missing_segments,
		missing_pages
	};

	for (guint round = 0; undecided->len > 0; round++) {
		for (guint s = undecided->len; s-- > 0;) {
			const Segment *segment = undecided->pdata[s];
			const guint32 *messages = ids_data(segment->messages);
			guint missing_before = missing_pages->len;

			if (tool_out_of_time(call)) {
				*incomplete = TRUE;
				return bitset_new(facts->id_limit);
			}
			lookup.segment = segment;
			if (round == FRUGAL_ROUNDS)
				want_all_pages(&lookup, query);

			g_autofree Bitset *texts = postings_select(
				query, segment->messages->len,
				segment->page_count, find_page, &lookup, error);
			if (!texts)
				return NULL;
			if (missing_pages->len > missing_before)
				continue;
			bitset_foreach(text, texts, segment->messages->len)
				if (is_among(facts, among, messages[text]))
					bitset_add(selected, messages[text]);
			g_ptr_array_remove_index_fast(undecided, s);
		}
		if (!fetch_missing(&lookup, call->db, error))
			return NULL;
	}
	return g_steal_pointer(&selected);
}
