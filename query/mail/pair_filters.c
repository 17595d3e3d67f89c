#include "query/mail/pair_filters.h"

#include "common/cache/warmer.h"
#include "common/mail/word_pairs.h"

#define FILTERS_PER_BLOCK 1024

/* A message without a filter has an empty one here. */
typedef struct {
	Cached cached;
	gsize starts[FILTERS_PER_BLOCK + 1];
	guint8 bytes[];
} FilterBlock;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FilterBlock, cached_unref)

typedef struct {
	guint64 stamp;
	guint32 id_limit;
	guint32 block; /* the next to read */
} Job;

static CacheKey
block_key(guint64 stamp, guint32 block)
{
	return (CacheKey){ stamp, block, MAIL_PAIR_FILTERS };
}

/* "rows" has a row for each message of the block, in order. */
static FilterBlock *
pack_block(const PGresult *rows)
{
	gsize size = 0;

	for (int row = 0; row < FILTERS_PER_BLOCK; row++)
		size += (gsize)PQgetlength(rows, row, 0);

	FilterBlock *block = cached_new(sizeof *block + size, NULL);

	block->starts[0] = 0;
	for (int row = 0; row < FILTERS_PER_BLOCK; row++) {
		gsize length = (gsize)PQgetlength(rows, row, 0);

		memcpy(block->bytes + block->starts[row],
		       PQgetvalue(rows, row, 0), length);
		block->starts[row + 1] = block->starts[row] + length;
	}
	return block;
}

static gboolean
warm_block(Db *db, gpointer data)
{
	static const char sql[] =
		"SELECT (SELECT filter FROM word_pairs WHERE message_id = id)"
		"  FROM generate_series($2::integer, $3::integer) id"
		" WHERE (SELECT stamp FROM mail_stamp) = $1";
	Job *job = data;
	gint64 first = (gint64)job->block * FILTERS_PER_BLOCK;
	g_autoptr(PGresult) rows = db_query(
		db, sql,
		DB_PARAMS(db_int((gint64)db_cache_scope(db, job->stamp)),
			  db_int(first), db_int(first + FILTERS_PER_BLOCK - 1)),
		NULL);

	if (PQntuples(rows) != FILTERS_PER_BLOCK)
		return FALSE;

	g_autoptr(FilterBlock) block = pack_block(rows);

	cache_put(block_key(job->stamp, job->block++), block);
	return first + FILTERS_PER_BLOCK < job->id_limit;
}

void
pair_filters_warm(const Db *db, const MailScope *scope, guint32 id_limit)
{
	Job job = { .stamp = scope->stamp, .id_limit = id_limit };

	warmer_add(db, job.stamp, warm_block, &job, sizeof job);
}

static gboolean
may_have(const FilterBlock *block, guint place, const gint64 *probes,
	 guint count)
{
	const guint8 *filter = block->bytes + block->starts[place];
	gsize bits = 8 * (block->starts[place + 1] - block->starts[place]);

	for (guint i = 0; bits > 0 && i < count; i++) {
		gsize bit = probe_bit((guint32)probes[i], bits);

		if (!(filter[bit / 8] & 1 << bit % 8))
			return FALSE;
	}
	return TRUE;
}

void
pair_filters_screen(const MailScope *scope, const gint64 *probes, guint count,
		    Bitset *messages, guint32 id_limit)
{
	g_autoptr(FilterBlock) block = NULL;
	guint32 held = G_MAXUINT32;

	bitset_foreach(id, messages, id_limit) {
		if (id / FILTERS_PER_BLOCK != held) {
			held = (guint32)(id / FILTERS_PER_BLOCK);
			cached_unref(block);
			block = cache_get(block_key(scope->stamp, held));
		}
		if (block &&
		    !may_have(block, id % FILTERS_PER_BLOCK, probes, count))
			bitset_remove(messages, id);
	}
}
