#include "common/history/segments.h"

#include "common/history/checksum.h"
#include "common/pack.h"

typedef struct {
	Cached cached;
	gsize size;
	guint8 lists[];
} Page;

/* Some pages of one segment. */
typedef struct {
	Ids *numbers; /* sorted */
	GPtrArray *pages;
} PageSet;

void
lineages_pack(GByteArray *out, LineageId lineage, guint32 blocks)
{
	pack_uint(out, lineage);
	pack_uint(out, blocks);
}

static void
segments_clear(gpointer data)
{
	Segments *segments = data;

	g_array_unref(segments->segments);
	g_free(segments->family_of_block);
	g_free(segments->family);
}

static gboolean
load_families(Store *store, LineageId *family, GError **error)
{
	static const char sql[] =
		"SELECT lineage, joined_to, checksum FROM history_lineage_join"
		" WHERE generation = $1 ORDER BY lineage";
	g_autoptr(PGresult) rows = store_query(store, sql, NULL, error);

	if (!rows)
		return FALSE;
	if ((guint32)PQntuples(rows) != store->lineage_joins)
		return store_damaged(error, "a join up to lineage",
				     store->last_lineage);
	for (LineageId id = 0; id <= store->last_lineage; id++)
		family[id] = id;
	for (int i = 0; i < PQntuples(rows); i++) {
		LineageId lineage = db_get_int(rows, i, 0);
		LineageId joined_to = db_get_int(rows, i, 1);

		if (lineage > store->last_lineage || joined_to >= lineage ||
		    ROW_CHECKSUM(NULL, 0, lineage, joined_to) !=
			    db_get_int(rows, i, 2))
			return store_damaged(error, "lineage", lineage);
		family[lineage] = family[joined_to];
	}
	return TRUE;
}

/* Returns the block after the last one that it covers, or 0 on damage. */
static BlockId
lineages_unpack(const Store *store, Segments *segments, Unpacker in,
		BlockId next)
{
	while (unpack_more(&in)) {
		guint64 lineage = unpack_uint(&in), blocks = unpack_uint(&in);

		if (lineage > store->last_lineage ||
		    blocks > store->last_block + 1 - next)
			return 0;
		while (blocks-- > 0)
			segments->family_of_block[next++] =
				segments->family[lineage];
	}
	return in.damaged ? 0 : next;
}

static gboolean
fill_segments(Store *store, Segments *segments, GError **error)
{
	static const char sql[] =
		"SELECT first_block, blocks, pages, lineages, checksum"
		"  FROM history_segment"
		" WHERE generation = $1 ORDER BY first_block";
	g_autoptr(PGresult) rows = store_query(store, sql, NULL, error);
	BlockId next = 1;

	if (!rows || !load_families(store, segments->family, error))
		return FALSE;
	for (int i = 0; i < PQntuples(rows); i++) {
		Segment segment = { db_get_int(rows, i, 0),
				    db_get_int(rows, i, 1),
				    db_get_int(rows, i, 2) };
		gsize size = 0;
		const guint8 *packed = db_get_bytes(rows, i, 3, &size);

		if (segment.first != next || segment.pages == 0 ||
		    ROW_CHECKSUM(packed, size, segment.first, segment.blocks,
				 segment.pages) != db_get_int(rows, i, 4) ||
		    lineages_unpack(store, segments, unpacker(packed, size),
				    next) != (guint64)next + segment.blocks)
			break;
		next += segment.blocks;
		g_array_append_val(segments->segments, segment);
	}
	return next > store->last_block ||
	       store_damaged(error, "the index from block", next);
}

static gpointer
load_segments(Store *store, GError **error)
{
	Segments *segments = cached_new(sizeof *segments, segments_clear);

	segments->segments = g_array_new(FALSE, FALSE, sizeof(Segment));
	segments->family_of_block = g_new0(LineageId, store->last_block + 1);
	segments->family = g_new(LineageId, store->last_lineage + 1);
	segments->cached.size +=
		(store->last_block + store->last_lineage) * sizeof(LineageId);
	if (!fill_segments(store, segments, error))
		g_clear_pointer(&segments, cached_unref);
	return segments;
}

const Segments *
store_segments(Store *store, GError **error)
{
	return store_keep(store, CACHED_SEGMENTS, load_segments, error);
}

/*
 * Compaction makes a longer segment with the same first block, so the key holds
 * both ends.
 */
static CacheKey
page_key(const Store *store, const Segment *segment, guint32 page)
{
	return store_key(
		store, CACHED_POSTINGS,
		(guint64)(segment->first + segment->blocks) << 32 |
			((guint64)(segment->blocks - 1) * SEGMENT_MAX_PAGES +
			 page));
}

static void
page_set_clear(PageSet *set)
{
	g_clear_pointer(&set->numbers, g_array_unref);
	g_clear_pointer(&set->pages, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PageSet, page_set_clear)

static gboolean
page_set_load(PageSet *set, Store *store, const Segment *segment,
	      GError **error)
{
	static const char sql[] =
		"SELECT page, lists, checksum FROM history_posting"
		" WHERE generation = $1 AND segment = $2 AND page = ANY ($3)";
	const guint32 *numbers = ids_data(set->numbers);
	g_autoptr(Ids) missing = ids_new();

	set->pages = cached_array_new(set->numbers->len);
	for (guint i = 0; i < set->numbers->len; i++)
		if (!(set->pages->pdata[i] =
			      cache_get(page_key(store, segment, numbers[i]))))
			ids_add(missing, numbers[i]);
	if (missing->len == 0)
		return TRUE;

	g_autoptr(PGresult) rows =
		db_query(store->db, sql,
			 DB_PARAMS(db_int(store->generation),
				   db_int(segment->first), ids_param(missing)),
			 error);
	if (!rows)
		return FALSE;
	if ((guint)PQntuples(rows) != missing->len)
		return store_damaged(error, "the index from block",
				     segment->first);

	for (int i = 0; i < PQntuples(rows); i++) {
		guint32 number = db_get_int(rows, i, 0);
		gsize size = PQgetlength(rows, i, 1);

		if (ROW_CHECKSUM(PQgetvalue(rows, i, 1), size, segment->first,
				 number) != db_get_int(rows, i, 2))
			return store_damaged(error, "the index from block",
					     segment->first);

		Page *page = cached_new(sizeof *page + size, NULL);
		page->size = size;
		memcpy(page->lists, PQgetvalue(rows, i, 1), size);
		cache_put(page_key(store, segment, number), page);
		set->pages->pdata[ids_position(set->numbers, number)] = page;
	}
	return TRUE;
}

static const guint8 *
page_set_lend(guint32 number, gsize *size, gpointer data)
{
	const PageSet *set = data;
	const Page *page =
		set->pages->pdata[ids_position(set->numbers, number)];

	*size = page->size;
	return page->lists;
}

static gboolean
select_in_segment(Store *store, const Segment *segment,
		  const TrigramQuery *query, Bitset *blocks, GError **error)
{
	g_autofree Bitset *needed = bitset_new(segment->pages);
	g_auto(PageSet) set = { .numbers = ids_new() };

	postings_pages_for(query, segment->pages, needed);
	bitset_foreach(page, needed, segment->pages)
		ids_add(set.numbers, page);
	if (!page_set_load(&set, store, segment, error))
		return FALSE;

	g_autofree Bitset *selected =
		postings_select(query, segment->blocks, segment->pages,
				page_set_lend, &set, NULL);
	if (!selected)
		return store_damaged(error, "the index from block",
				     segment->first);
	bitset_foreach(index, selected, segment->blocks)
		bitset_add(blocks, segment->first + index);
	return TRUE;
}

Bitset *
store_select_blocks(Store *store, const TrigramQuery *query, GError **error)
{
	const Segments *all = store_segments(store, error);
	g_autofree Bitset *blocks = bitset_new(store->last_block);

	if (!all)
		return NULL;
	for (guint i = 0; i < all->segments->len; i++)
		if (!select_in_segment(
			    store, &g_array_index(all->segments, Segment, i),
			    query, blocks, error))
			return NULL;
	return g_steal_pointer(&blocks);
}

gboolean
store_warm_postings(Store *store, const Segment *segment, guint32 first,
		    guint32 count, GError **error)
{
	g_auto(PageSet) set = { .numbers = ids_new() };

	for (guint32 page = first; page < MIN(first + count, segment->pages);
	     page++)
		ids_add(set.numbers, page);
	return page_set_load(&set, store, segment, error);
}
