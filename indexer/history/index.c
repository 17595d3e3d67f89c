#include "indexer/history/index.h"

#include "common/history/block.h"
#include "common/history/checksum.h"
#include "common/history/segments.h"
#include "indexer/db/copy.h"
#include "indexer/postings/builder.h"
#include "indexer/progress.h"

/*
 * A segment is left alone while it is this many times the size of all after it.
 */
#define SEGMENT_RATIO 4

#define BLOCKS_PER_READ 512

struct IndexWriter {
	const Store *store;
	BlockId first; /* of the segment being built */
	PostingsBuilder *postings;
	GByteArray *lineages;
	LineageId lineage; /* of the last "pending" blocks, not yet packed */
	guint32 pending;
};

IndexWriter *
index_writer_new(const Store *store, BlockId first)
{
	IndexWriter *writer = g_new(IndexWriter, 1);

	*writer = (IndexWriter){ .store = store,
				 .first = first,
				 .postings = postings_builder_new(),
				 .lineages = g_byte_array_new() };
	return writer;
}

void
index_writer_free(IndexWriter *writer)
{
	postings_builder_free(writer->postings);
	g_byte_array_unref(writer->lineages);
	g_free(writer);
}

static void
pack_pending(IndexWriter *writer)
{
	if (writer->pending > 0)
		lineages_pack(writer->lineages, writer->lineage,
			      writer->pending);
	writer->pending = 0;
}

static gboolean
store_pages(const IndexWriter *writer, const GPtrArray *pages, GError **error)
{
	const Store *store = writer->store;
	g_autoptr(Copy) copy = copy_new(
		"COPY history_posting (generation, segment, page, checksum, lists)"
		" FROM STDIN (FORMAT binary)");

	for (guint i = 0; i < pages->len; i++) {
		const GByteArray *page = pages->pdata[i];

		copy_add(copy,
			 DB_PARAMS(copy_int4(store->generation),
				   copy_int4(writer->first), copy_int4(i),
				   db_int(ROW_CHECKSUM(page->data, page->len,
						       writer->first, i)),
				   db_bytes(page->data, page->len)));
		if (!copy_flush_if_full(copy, store->db, error))
			return FALSE;
	}
	return copy_flush(copy, store->db, error);
}

gboolean
index_writer_finish(IndexWriter *writer, GError **error)
{
	static const char sql[] =
		"INSERT INTO history_segment"
		" (generation, first_block, blocks, pages, checksum, lineages)"
		" VALUES ($1, $2, $3, $4, $5, $6)";
	const GByteArray *lineages = writer->lineages;
	guint32 count = postings_builder_count(writer->postings);

	if (count == 0)
		return TRUE;
	pack_pending(writer);

	g_autoptr(GPtrArray) pages = postings_builder_pages(writer->postings);
	if (!store_pages(writer, pages, error) ||
	    !db_exec(writer->store->db, sql,
		     DB_PARAMS(db_int(writer->store->generation),
			       db_int(writer->first), db_int(count),
			       db_int(pages->len),
			       db_int(ROW_CHECKSUM(lineages->data,
						   lineages->len, writer->first,
						   count, pages->len)),
			       db_bytes(lineages->data, lineages->len)),
		     error))
		return FALSE;

	writer->first += count;
	g_byte_array_set_size(writer->lineages, 0);
	postings_builder_free(writer->postings);
	writer->postings = postings_builder_new();
	return TRUE;
}

gboolean
index_writer_add(IndexWriter *writer, LineageId lineage, const char *text,
		 gsize size, GError **error)
{
	if (postings_builder_count(writer->postings) == SEGMENT_MAX_TEXTS &&
	    !index_writer_finish(writer, error))
		return FALSE;

	if (lineage != writer->lineage)
		pack_pending(writer);
	writer->lineage = lineage;
	writer->pending++;
	postings_builder_add(writer->postings, text, size);
	return TRUE;
}

/* The ids of a few blocks before "end", from *next, which it moves on. */
static Ids *
next_blocks(BlockId *next, BlockId end)
{
	Ids *ids = ids_new();

	while (ids->len < BLOCKS_PER_READ && *next < end)
		ids_add(ids, (*next)++);
	return ids;
}

/* Replaces the segments from block "first" on with one. */
static gboolean
reindex(Store *store, const Segments *segments, BlockId first, GError **error)
{
	static const char sql[] =
		"WITH pages AS (DELETE FROM history_posting"
		"                WHERE generation = $1 AND segment >= $2)"
		"DELETE FROM history_segment"
		" WHERE generation = $1 AND first_block >= $2";
	g_autoptr(IndexWriter) writer = index_writer_new(store, first);

	if (!db_exec(store->db, sql,
		     DB_PARAMS(db_int(store->generation), db_int(first)),
		     error))
		return FALSE;

	for (BlockId next = first; next <= store->last_block;) {
		g_autoptr(Ids) ids = next_blocks(&next, store->last_block + 1);
		g_autoptr(GPtrArray) blocks =
			store_blocks(store, ids, FALSE, error);

		if (!blocks)
			return FALSE;
		for (guint i = 0; i < blocks->len; i++) {
			const Block *block = blocks->pdata[i];

			if (!index_writer_add(
				    writer,
				    segments->family_of_block[block->id],
				    block->lines.text, block->lines.size,
				    error))
				return FALSE;
		}
	}
	return index_writer_finish(writer, error);
}

gboolean
index_compact(Store *store, GError **error)
{
	const Segments *segments = store_segments(store, error);

	if (!segments)
		return FALSE;

	const Segment *all = (const Segment *)segments->segments->data;
	guint count = segments->segments->len, kept = count;
	for (guint32 tail = 0; kept > 0; tail += all[--kept].blocks) {
		guint32 blocks = all[kept - 1].blocks;

		if (tail > 0 && (blocks > tail * SEGMENT_RATIO ||
				 blocks + tail > SEGMENT_MAX_TEXTS))
			break;
	}
	return count - kept < 2 ||
	       reindex(store, segments, all[kept].first, error);
}

static gboolean
verify_pages(Store *store, const Segment *segment, const GPtrArray *pages,
	     GError **error)
{
	static const char sql[] =
		"SELECT lists, checksum FROM history_posting"
		" WHERE generation = $1 AND segment = $2 ORDER BY page";
	g_autoptr(PGresult) rows = db_query(
		store->db, sql,
		DB_PARAMS(db_int(store->generation), db_int(segment->first)),
		error);

	if (!rows)
		return FALSE;

	gboolean same = segment->pages == pages->len &&
			(guint)PQntuples(rows) == pages->len;
	for (int i = 0; same && i < PQntuples(rows); i++) {
		const GByteArray *page = pages->pdata[i];

		same = (guint)PQgetlength(rows, i, 0) == page->len &&
		       (page->len == 0 || memcmp(PQgetvalue(rows, i, 0),
						 page->data, page->len) == 0) &&
		       ROW_CHECKSUM(page->data, page->len, segment->first, i) ==
			       db_get_int(rows, i, 1);
	}
	return same ||
	       store_damaged(error, "the index from block", segment->first);
}

static gboolean
verify_segment(Store *store, const Segment *segment, GError **error)
{
	g_autoptr(PostingsBuilder) postings = postings_builder_new();
	BlockId end = segment->first + segment->blocks;

	for (BlockId next = segment->first; next < end;) {
		g_autoptr(Ids) ids = next_blocks(&next, end);
		g_autoptr(GPtrArray) removals =
			store_removals(store, ids, error);
		g_autoptr(GPtrArray) blocks =
			removals ? store_blocks(store, ids, FALSE, error) :
				   NULL;

		if (!blocks)
			return FALSE;
		for (guint i = 0; i < blocks->len; i++) {
			const Lines *lines =
				&((const Block *)blocks->pdata[i])->lines;

			postings_builder_add(postings, lines->text,
					     lines->size);
		}
		progress_advance(blocks->len);
	}

	g_autoptr(GPtrArray) pages = postings_builder_pages(postings);
	return verify_pages(store, segment, pages, error);
}

gboolean
index_verify(Store *store, GError **error)
{
	const Segments *all = store_segments(store, error);
	gboolean sound = all != NULL;

	progress_start("checking the index", store->last_block);
	for (guint i = 0; sound && i < all->segments->len; i++)
		sound = verify_segment(
			store, &g_array_index(all->segments, Segment, i),
			error);
	progress_finish();
	return sound;
}
