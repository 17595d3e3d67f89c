#include "query/mail/facts.h"

#include "common/error.h"

#define BLOCK_BYTES (FACTS_PER_BLOCK * sizeof(MessageFacts))

/* A varbit's binary form begins with its length. */
#define VARBIT_HEADER 4

gboolean
fail_damaged_index(GError **error)
{
	return fail(error, ANNALS_ERROR_DAMAGED,
		    "the mail's word index is damaged\n"
		    "hint: \"annals-index mail reparse\" builds it again.");
}

static FactTotals
sum_up(const Facts *facts, gint64 until)
{
	FactTotals totals = { 0 };

	for (guint32 id = 0; id < facts->id_limit; id++)
		if (facts_have(facts, id, until)) {
			totals.messages++;
			totals.own_words += facts->of[id].own_words;
			totals.all_words += facts->of[id].all_words;
		}
	return totals;
}

FactTotals
facts_totals(const Facts *facts, gint64 until)
{
	return until < END_OF_TIME ? sum_up(facts, until) : facts->totals;
}

static Facts *
read_facts(Db *db, GError **error)
{
	g_autoptr(PGresult) rows = db_query(
		db,
		"SELECT block, facts FROM message_facts ORDER BY block DESC",
		NULL, error);
	if (!rows)
		return NULL;

	for (int row = 0; row < PQntuples(rows); row++) {
		gint64 block = db_get_int(rows, row, 0);

		if (block < 0 || block >= G_MAXINT32 / FACTS_PER_BLOCK ||
		    PQgetlength(rows, row, 1) != BLOCK_BYTES) {
			fail_damaged_index(error);
			return NULL;
		}
	}

	gsize blocks =
		PQntuples(rows) > 0 ? (gsize)db_get_int(rows, 0, 0) + 1 : 1;
	Facts *facts = cached_new(sizeof *facts + blocks * BLOCK_BYTES, NULL);

	facts->id_limit = (guint32)blocks * FACTS_PER_BLOCK;
	memset(facts->of, 0, blocks * BLOCK_BYTES);
	for (int row = 0; row < PQntuples(rows); row++)
		memcpy(facts->of + db_get_int(rows, row, 0) * FACTS_PER_BLOCK,
		       PQgetvalue(rows, row, 1), BLOCK_BYTES);
	for (guint32 id = 0; id < facts->id_limit; id++) {
		MessageFacts *message = &facts->of[id];

		message->sent_at = GUINT32_FROM_LE(message->sent_at);
		message->own_words = GUINT16_FROM_LE(message->own_words);
		message->all_words = GUINT16_FROM_LE(message->all_words);
	}
	facts->totals = sum_up(facts, END_OF_TIME);
	return facts;
}

Facts *
facts_load(Db *db, const MailScope *scope, GError **error)
{
	CacheKey key = mail_cache_key(scope, MAIL_FACTS);
	Facts *facts = cache_get(key);

	if (!facts && (facts = read_facts(db, error)))
		cache_put(key, facts);
	return facts;
}

/* Whether the facts cover the first "count" messages of a block. */
static gboolean
block_fits(const Facts *facts, gint64 block, gsize count)
{
	return block >= 0 && block < facts->id_limit / FACTS_PER_BLOCK &&
	       count <= FACTS_PER_BLOCK;
}

static Keys *
read_keys(const Facts *facts, Db *db, MailCacheKind column, GError **error)
{
	static const char *const sql[] = {
		[MAIL_THREAD_IDS] =
			"SELECT block, thread_ids FROM message_keys",
		[MAIL_AUTHOR_IDS] =
			"SELECT block, author_ids FROM message_keys",
		[MAIL_SENDER_IDS] =
			"SELECT block, sender_ids FROM message_keys",
	};
	g_autoptr(PGresult) rows = db_query(db, sql[column], NULL, error);
	if (!rows)
		return NULL;

	gsize bytes = facts->id_limit * sizeof(guint32);
	g_autoptr(Keys) keys = cached_new(sizeof *keys + bytes, NULL);
	guint32 greatest = 0;

	memset(keys->of, 0, bytes);
	for (int row = 0; row < PQntuples(rows); row++) {
		gint64 block = db_get_int(rows, row, 0);
		gsize count =
			(gsize)PQgetlength(rows, row, 1) / sizeof(guint32);

		if (!block_fits(facts, block, count)) {
			fail_damaged_index(error);
			return NULL;
		}
		memcpy(keys->of + block * FACTS_PER_BLOCK,
		       PQgetvalue(rows, row, 1), count * sizeof(guint32));
	}
	for (guint32 id = 0; id < facts->id_limit; id++) {
		keys->of[id] = GUINT32_FROM_BE(keys->of[id]) & G_MAXINT32;
		greatest = MAX(greatest, keys->of[id]);
	}
	keys->limit = greatest + 1;
	return g_steal_pointer(&keys);
}

Keys *
facts_load_keys(const Facts *facts, Db *db, const MailScope *scope,
		MailCacheKind column, GError **error)
{
	CacheKey key = mail_cache_key(scope, column);
	Keys *keys = cache_get(key);

	if (!keys && (keys = read_keys(facts, db, column, error)))
		cache_put(key, keys);
	return keys;
}

Bitset *
set_of_ids(const Ids *ids, guint32 limit)
{
	Bitset *set = bitset_new(limit);

	for (guint i = 0; i < ids->len; i++)
		if (ids_data(ids)[i] < limit)
			bitset_add(set, ids_data(ids)[i]);
	return set;
}

Bitset *
facts_in_dates(const Facts *facts, gint64 since, gint64 until)
{
	/* No index names an id that has no message. */
	if (since <= 0 && until >= END_OF_TIME)
		return bitset_new_full(facts->id_limit);

	Bitset *set = bitset_new(facts->id_limit);
	for (guint32 id = 0; id < facts->id_limit; id++)
		if (facts_have(facts, id, until) &&
		    facts->of[id].sent_at >= since)
			bitset_add(set, id);
	return set;
}

Bitset *
facts_with_keys(const Facts *facts, const Keys *keys, const Ids *wanted)
{
	g_autofree Bitset *is_wanted = set_of_ids(wanted, keys->limit);
	Bitset *set = bitset_new(facts->id_limit);

	for (guint32 id = 0; id < facts->id_limit; id++)
		if (bitset_has(is_wanted, keys->of[id]))
			bitset_add(set, id);
	return set;
}

Bitset *
facts_with_key(const Facts *facts, const Keys *keys, guint32 key)
{
	g_autoptr(Ids) wanted = ids_new();

	ids_add(wanted, key);
	return facts_with_keys(facts, keys, wanted);
}

Bitset *
facts_on_list(const Facts *facts, Db *db, const char *list, GError **error)
{
	g_autoptr(PGresult) rows = db_query(
		db, "SELECT block, members FROM list_messages WHERE list = $1",
		DB_PARAMS(db_text(list)), error);
	if (!rows)
		return NULL;

	g_autofree Bitset *set = bitset_new(facts->id_limit);
	for (int row = 0; row < PQntuples(rows); row++) {
		gint64 block = db_get_int(rows, row, 0);
		gsize size = 0;
		const guint8 *bits =
			db_get_bytes(rows, row, 1, &size) + VARBIT_HEADER;
		gsize count = (size - VARBIT_HEADER) * 8;

		if (!block_fits(facts, block, count)) {
			fail_damaged_index(error);
			return NULL;
		}
		for (gsize i = 0; i < count; i++)
			if (bits[i / 8] & 0x80 >> i % 8)
				bitset_add(set,
					   (gsize)block * FACTS_PER_BLOCK + i);
	}
	return g_steal_pointer(&set);
}
