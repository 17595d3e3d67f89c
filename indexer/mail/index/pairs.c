#include "indexer/mail/index/pairs.h"

#include "common/bitset.h"
#include "indexer/backlog.h"
#include "indexer/mail/transaction.h"

/*
 * At a byte for each distinct pair, one message in thirty passes for a pair
 * that it lacks. Reading those few texts then costs about as much as the
 * filters do.
 */
#define BITS_PER_PAIR 8

/* Long texts are rare, and slow to read in vain, so they get more bits. */
#define WORDS_PER_EXTRA_BIT 1024
#define MAX_EXTRA_BITS 56

/* So that a probe times the filter's bits fits SQL's bigint. */
#define MAX_FILTER_BYTES (64 << 20)

#define FILLED_AT_ONCE 256

void
word_pairs_add_text(WordPairs *pairs, const char *text)
{
	WordScan scan = words_scan(text, strlen(text));

	for (const WordKeys *word; (word = words_next(&scan));)
		word_pairs_add(pairs, word->key);
}

/* A little too few, since some pairs collide. Diffs and logs repeat most. */
static gsize
count_distinct(const WordPairs *pairs)
{
	gsize bits = MIN(pairs->count * 8, G_MAXUINT32), distinct = 0;
	g_autofree Bitset *seen = bitset_new(bits);

	for (gsize i = 0; i < pairs->count; i++) {
		gsize bit = probe_bit(pair_probe(pairs->hashes[i], 0), bits);

		distinct += !bitset_has(seen, bit);
		bitset_add(seen, bit);
	}
	return distinct;
}

GBytes *
word_pairs_finish(WordPairs *pairs)
{
	gsize extra = MIN(pairs->count / WORDS_PER_EXTRA_BIT, MAX_EXTRA_BITS);
	gsize size = count_distinct(pairs) * (BITS_PER_PAIR + extra) / 8 + 1;

	size = MIN(size, MAX_FILTER_BYTES);

	guint8 *filter = g_malloc0(size);
	for (gsize i = 0; i < pairs->count; i++)
		for (guint probe = 0; probe < PAIR_PROBES; probe++) {
			gsize bit = probe_bit(
				pair_probe(pairs->hashes[i], probe), size * 8);

			filter[bit / 8] |= (guint8)(1 << bit % 8);
		}
	g_free(pairs->hashes);
	*pairs = (WordPairs){ 0 };
	return g_bytes_new_take(filter, size);
}

Copy *
word_pairs_copy_new(void)
{
	return copy_new("COPY word_pairs FROM STDIN (FORMAT binary)");
}

void
word_pairs_copy_add(Copy *rows, guint32 message, GBytes *filter)
{
	copy_add(rows, DB_PARAMS(copy_int4(message),
				 db_bytes(g_bytes_get_data(filter, NULL),
					  g_bytes_get_size(filter))));
}

#define LACKS_FILTER                                                           \
	"NOT EXISTS (SELECT FROM word_pairs WHERE message_id = m.id)"

/* Another run may have come between, so it asks again which lack one. */
static gboolean
fill_some(Db *db, gpointer wanted, GError **error)
{
	static const char sql[] =
		"SELECT id, subject, " SQL_ALL_TEXT
		" FROM messages m WHERE id = ANY ($1) AND " LACKS_FILTER;
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(ids_param(wanted)), error);
	g_autoptr(Copy) filters = word_pairs_copy_new();

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		WordPairs pairs = { 0 };

		word_pairs_add_text(&pairs, db_get_text(rows, row, 1));
		word_pairs_add_text(&pairs, db_get_text(rows, row, 2));

		g_autoptr(GBytes) filter = word_pairs_finish(&pairs);
		word_pairs_copy_add(filters, (guint32)db_get_int(rows, row, 0),
				    filter);
	}
	return rows && copy_flush(filters, db, error);
}

static gboolean
fill_round(Db *db, const Ids *messages, G_GNUC_UNUSED gpointer data,
	   GError **error)
{
	return mail_transaction(db, fill_some, (gpointer)messages, error);
}

gboolean
word_pairs_fill(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT id FROM messages m WHERE " LACKS_FILTER " ORDER BY id";
	g_autoptr(Ids) ids = ids_new();
	Backlog backlog = { "indexing phrases", ids,
			    .max_ids = FILLED_AT_ONCE };

	return ids_query(ids, db, sql, NULL, error) &&
	       backlog_drain(db, &backlog, fill_round, NULL, error);
}
