/*
 * indexer/mail/index/words.c - writing the word index
 */
#include "common/error.h"
#include "indexer/db/copy.h"
#include "indexer/mail/index/index.h"
#include "indexer/mail/index/pairs.h"
#include "indexer/mail/transaction.h"

#define PAGE_BYTES 1900

/*
 * Eight segments of this size are the most that a merge holds in memory, and
 * that erasing a message rewrites. A full batch makes about half of one.
 */
#define MAX_MERGED_BYTES (2 << 20)

/* A segment on its way to the database. Lists come in the order of keys. */
typedef struct {
	Db *db;
	Copy *pages;
	guint32 id, first_message, last_message;
	gint64 size;
	GByteArray *page, *list;
	WordKey last_key;
} Writer;

static Writer
writer_new(Db *db)
{
	return (Writer){
		.db = db,
		.pages = copy_new("COPY word_pages FROM STDIN (FORMAT binary)"),
		.first_message = G_MAXUINT32,
		.page = g_byte_array_new(),
		.list = g_byte_array_new(),
	};
}

static void
writer_clear(Writer *writer)
{
	copy_free(writer->pages);
	g_byte_array_unref(writer->page);
	g_byte_array_unref(writer->list);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, writer_clear)

static void
close_page(Writer *writer)
{
	GByteArray *page = writer->page;

	if (page->len > 0)
		copy_add(writer->pages,
			 DB_PARAMS(copy_int4(writer->id),
				   db_int((gint64)writer->last_key),
				   db_bytes(page->data, page->len)));
	writer->size += page->len;
	writer->last_key = 0;
	g_byte_array_set_size(page, 0);
}

static void
write_list(Writer *writer, WordKey key, const Posting *postings, gsize count)
{
	guint32 previous = 0;
	guint size = 0;

	if (count == 0)
		return;
	g_byte_array_set_size(writer->list,
			      (guint)count * (PACK_MAX_BYTES + 1));
	for (gsize i = 0; i < count; i++) {
		size += pack_uint_to(writer->list->data + size,
				     postings[i].message - previous);
		writer->list->data[size++] = postings[i].uses;
		previous = postings[i].message;
	}
	writer->first_message = MIN(writer->first_message, postings[0].message);
	writer->last_message = MAX(writer->last_message, previous);

	/* A long list gets a page to itself, which other lookups never read. */
	if (writer->page->len + size > PAGE_BYTES)
		close_page(writer);
	pack_uint(writer->page, key - writer->last_key);
	pack_uint(writer->page, size);
	g_byte_array_append(writer->page, writer->list->data, size);
	writer->last_key = key;
}

static gboolean
writer_finish(Writer *writer, GError **error)
{
	close_page(writer);
	return writer->size == 0 ||
	       (copy_flush(writer->pages, writer->db, error) &&
		db_exec(writer->db,
			"INSERT INTO word_segments VALUES ($1, $2, $3, $4)",
			DB_PARAMS(db_int(writer->id),
				  db_int(writer->first_message),
				  db_int(writer->last_message),
				  db_int(writer->size)),
			error));
}

typedef struct {
	WordKey key;
	Posting posting;
} Occurrence;

#define RADIX_BITS 10
#define SORTED_BITS 50

/* A radix sort, which is stable and so keeps each word's messages in order. */
static Occurrence *
sort_by_key(Occurrence *all, gsize count)
{
	Occurrence *spare = g_new(Occurrence, count + 1);
	const guint mask = (1 << RADIX_BITS) - 1;

	for (guint shift = 0; shift < SORTED_BITS; shift += RADIX_BITS) {
		gsize starts[(1 << RADIX_BITS) + 1] = { 0 };
		Occurrence *sorted = spare;

		for (gsize i = 0; i < count; i++)
			starts[(all[i].key >> shift & mask) + 1]++;
		for (guint digit = 0; digit < mask; digit++)
			starts[digit + 1] += starts[digit];
		for (gsize i = 0; i < count; i++)
			sorted[starts[all[i].key >> shift & mask]++] = all[i];
		spare = all;
		all = sorted;
	}
	g_free(spare);
	return all;
}

static void
write_entries(Writer *writer, const IndexEntry *entries, guint count)
{
	gsize total = 0;

	for (guint i = 0; i < count; i++)
		total += entries[i].counts->distinct;

	g_autofree Occurrence *all = g_new(Occurrence, total + 1);
	Occurrence *next = all;
	for (guint i = 0; i < count; i++)
		for (guint32 w = 0; w < entries[i].counts->distinct; w++) {
			WordCount word = entries[i].counts->words[w];

			*next++ = (Occurrence){ word.key,
						{ entries[i].id, word.uses } };
		}
	all = sort_by_key(all, total);

	g_autofree Posting *postings = g_new(Posting, count);
	for (gsize i = 0, length = 0; i < total; i++) {
		postings[length++] = all[i].posting;
		if (i + 1 == total || all[i + 1].key != all[i].key) {
			write_list(writer, all[i].key, postings, length);
			length = 0;
		}
	}
}

/* One segment that is being merged. */
typedef struct {
	int row, end_row;
	PageCursor cursor;
	gboolean ended;
} Reader;

static void
reader_advance(Reader *reader, const PGresult *pages)
{
	while (!page_next(&reader->cursor)) {
		gsize size = 0;

		if (reader->cursor.page.damaged ||
		    reader->row == reader->end_row) {
			reader->ended = TRUE;
			return;
		}

		const guint8 *page =
			db_get_bytes(pages, reader->row++, 1, &size);
		reader->cursor = page_cursor(page, size);
	}
}

/* The pages are in the order of segment and key. */
static GArray *
readers_open(const PGresult *pages)
{
	GArray *readers = g_array_new(FALSE, FALSE, sizeof(Reader));

	for (int first = 0, row = 1; first < PQntuples(pages); row++) {
		if (row < PQntuples(pages) &&
		    db_get_int(pages, row, 0) == db_get_int(pages, first, 0))
			continue;

		Reader reader = { .row = first, .end_row = row };
		reader_advance(&reader, pages);
		g_array_append_val(readers, reader);
		first = row;
	}
	return readers;
}

static int
compare_postings(gconstpointer a, gconstpointer b)
{
	const Posting *one = a, *other = b;

	return (one->message > other->message) -
	       (one->message < other->message);
}

/* Returns whether the postings are still in order. */
static gboolean
take_list(Reader *reader, const Ids *dropped, GArray *postings)
{
	Posting posting = { 0 };
	guint before = postings->len;

	while (posting_next(&reader->cursor.list, &posting))
		if (!dropped || !ids_contain(dropped, posting.message))
			g_array_append_val(postings, posting);
	if (reader->cursor.list.damaged)
		unpack_reject(&reader->cursor.page);

	const Posting *all = (const Posting *)postings->data;
	return before == 0 || before == postings->len ||
	       all[before - 1].message < all[before].message;
}

static gboolean
write_merged(Writer *writer, const PGresult *pages, const Ids *dropped,
	     GError **error)
{
	g_autoptr(GArray) open = readers_open(pages);
	g_autoptr(GArray) postings = g_array_new(FALSE, FALSE, sizeof(Posting));
	Reader *readers = (Reader *)open->data;

	for (;;) {
		WordKey key = G_MAXUINT64;
		gboolean in_order = TRUE;

		for (guint i = 0; i < open->len; i++) {
			if (readers[i].cursor.page.damaged)
				return fail(
					error, ANNALS_ERROR_DAMAGED,
					"the word index is damaged\n"
					"hint: Run \"annals-index mail reparse\".");
			if (!readers[i].ended)
				key = MIN(key, readers[i].cursor.key);
		}
		if (key == G_MAXUINT64)
			return TRUE;

		g_array_set_size(postings, 0);
		for (guint i = 0; i < open->len; i++)
			if (!readers[i].ended && readers[i].cursor.key == key) {
				in_order &= take_list(&readers[i], dropped,
						      postings);
				reader_advance(&readers[i], pages);
			}
		if (!in_order)
			g_array_sort(postings, compare_postings);
		write_list(writer, key, (const Posting *)postings->data,
			   postings->len);
	}
}

/* Makes one segment of several, leaving out the "dropped", if any. */
static gboolean
merge(Db *db, const guint32 *segments, guint count, const Ids *dropped,
      GError **error)
{
	static const char sql[] =
		"WITH old AS (DELETE FROM word_segments WHERE id = ANY ($1)),"
		" pages AS (DELETE FROM word_pages WHERE segment = ANY ($1))"
		" SELECT segment, lists FROM word_pages WHERE segment = ANY ($1)"
		"  ORDER BY segment, last_key";
	g_autoptr(PGresult) pages =
		db_query(db, sql, DB_PARAMS(db_ints(segments, count)), error);
	g_auto(Writer) writer = writer_new(db);

	return pages && mail_take_ids(db, "segments", 1, &writer.id, error) &&
	       write_merged(&writer, pages, dropped, error) &&
	       writer_finish(&writer, error);
}

static gboolean
merge_if_due(Db *db, GError **error)
{
	g_autoptr(Ids) due = ids_new();

	return ids_query(due, db, SEGMENTS_DUE("word_segments"),
			 DB_PARAMS(db_int(MAX_MERGED_BYTES)), error) &&
	       (due->len == 0 ||
		merge(db, ids_data(due), due->len, NULL, error));
}

static MessageFacts
facts_of(const IndexEntry *entry)
{
	const WordCounts *counts = entry->counts;

	if (!entry->message)
		return (MessageFacts){ 0 };
	return (MessageFacts){
		GUINT32_TO_LE((guint32)CLAMP(entry->message->sent_at, 0,
					     G_MAXUINT32)),
		GUINT16_TO_LE((guint16)MIN(counts->own_words + 1, G_MAXUINT16)),
		GUINT16_TO_LE((guint16)MIN(counts->all_words, G_MAXUINT16)),
	};
}

/* An entry without a message clears its facts. */
static gboolean
save_facts(Db *db, const IndexEntry *entries, guint count, GError **error)
{
	static const char save_sql[] =
		"INSERT INTO message_facts VALUES ($1, $2)"
		" ON CONFLICT (block) DO UPDATE SET facts = $2";

	for (guint i = 0; i < count;) {
		guint32 block = entries[i].id / FACTS_PER_BLOCK;
		MessageFacts facts[FACTS_PER_BLOCK] = { 0 };
		g_autoptr(PGresult) stored = db_query(
			db, "SELECT facts FROM message_facts WHERE block = $1",
			DB_PARAMS(db_int(block)), error);

		if (!stored)
			return FALSE;
		if (PQntuples(stored) > 0) {
			gsize size = 0;
			const guint8 *bytes = db_get_bytes(stored, 0, 0, &size);

			memcpy(facts, bytes, MIN(size, sizeof facts));
		}
		for (; i < count && entries[i].id / FACTS_PER_BLOCK == block;
		     i++)
			facts[entries[i].id % FACTS_PER_BLOCK] =
				facts_of(&entries[i]);
		if (!db_exec(db, save_sql,
			     DB_PARAMS(db_int(block),
				       db_bytes(facts, sizeof facts)),
			     error))
			return FALSE;
	}
	return TRUE;
}

static gboolean
save_pairs(Db *db, const IndexEntry *entries, guint count, GError **error)
{
	g_autoptr(Copy) rows = word_pairs_copy_new();

	for (guint i = 0; i < count; i++)
		word_pairs_copy_add(rows, entries[i].id,
				    entries[i].counts->pairs);
	return copy_flush(rows, db, error);
}

gboolean
word_index_add(Db *db, const IndexEntry *entries, guint count, GError **error)
{
	g_auto(Writer) writer = writer_new(db);

	if (count == 0)
		return TRUE;
	if (!mail_take_ids(db, "segments", 1, &writer.id, error))
		return FALSE;
	write_entries(&writer, entries, count);
	return writer_finish(&writer, error) &&
	       save_pairs(db, entries, count, error) &&
	       save_facts(db, entries, count, error) && merge_if_due(db, error);
}

gboolean
word_index_remove(Db *db, const Ids *messages, GError **error)
{
	static const char sql[] =
		"SELECT id FROM word_segments WHERE EXISTS"
		" (SELECT FROM unnest($1) message"
		"   WHERE message BETWEEN first_message AND last_message)";
	g_autofree IndexEntry *entries = g_new0(IndexEntry, messages->len + 1);
	g_autoptr(Ids) segments = ids_new();

	if (!ids_query(segments, db, sql, DB_PARAMS(ids_param(messages)),
		       error))
		return FALSE;
	for (guint i = 0; i < segments->len; i++)
		if (!merge(db, ids_data(segments) + i, 1, messages, error))
			return FALSE;

	for (guint i = 0; i < messages->len; i++)
		entries[i].id = ids_data(messages)[i];
	return save_facts(db, entries, messages->len, error);
}
