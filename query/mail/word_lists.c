#include "query/mail/word_lists.h"

/*
 * The cache takes a word that one message in so many has. Such words recur from
 * query to query, and they are the ones that take long to read.
 */
#define COMMON_WORD 32

typedef struct {
	Db *db;
	const MailScope *scope;
	const Facts *facts;
} Index;

static void
word_list_clear(gpointer data)
{
	WordList *list = data;

	g_free(list->having);
	g_free(list->uses);
}

static WordList *
word_list_new(const Facts *facts)
{
	WordList *list = cached_new(sizeof *list, word_list_clear);

	list->having = bitset_new(facts->id_limit);
	list->uses = g_new0(guint8, facts->id_limit);
	list->cached.size += facts->id_limit + facts->id_limit / 8;
	return list;
}

guint32
word_list_count(const WordList *list, const Facts *facts, const Bitset *visible)
{
	guint32 count = 0;

	for (gsize i = 0; i < bitset_words(facts->id_limit); i++)
		if (list->having[i])
			count += (guint32)__builtin_popcountll(list->having[i] &
							       visible[i]);
	return count;
}

static gboolean
read_page(const Facts *facts, PageCursor cursor, WordKey key, WordList *list)
{
	while (page_next(&cursor) && cursor.key < key)
		continue;
	if (cursor.page.damaged || cursor.key != key)
		return !cursor.page.damaged;

	for (Posting posting = { 0 }; posting_next(&cursor.list, &posting);) {
		if (posting.message >= facts->id_limit)
			return FALSE;
		bitset_add(list->having, posting.message);
		list->uses[posting.message] = posting.uses;
	}
	return !cursor.list.damaged;
}

static CacheKey
word_key(const Index *index, WordKey word)
{
	CacheKey key = mail_cache_key(index->scope, MAIL_WORD);

	key.id = word;
	return key;
}

static gboolean
read_lists(const Index *index, const WordKey *keys, WordList **lists,
	   guint count, GError **error)
{
	static const char sql[] =
		"SELECT wanted.n - 1, page.lists"
		"  FROM word_segments s, unnest($1) WITH ORDINALITY wanted(key, n),"
		"       LATERAL (SELECT lists FROM word_pages"
		"                 WHERE segment = s.id AND last_key >= wanted.key"
		"                 ORDER BY last_key LIMIT 1) page";
	const Facts *facts = index->facts;
	g_autoptr(PGresult) rows = db_query(
		index->db, sql,
		DB_PARAMS(db_longs((const gint64 *)keys, count)), error);

	if (!rows)
		return FALSE;
	for (int row = 0; row < PQntuples(rows); row++) {
		gint64 i = db_get_int(rows, row, 0);
		gsize size = 0;
		const guint8 *page = db_get_bytes(rows, row, 1, &size);

		if (!read_page(facts, page_cursor(page, size), keys[i],
			       lists[i]))
			return fail_damaged_index(error);
	}
	for (guint i = 0; i < count; i++)
		if (word_list_count(lists[i], facts, lists[i]->having) >
		    facts->id_limit / COMMON_WORD)
			cache_put(word_key(index, keys[i]), lists[i]);
	return TRUE;
}

/* Returns a WordList for each key. */
static GPtrArray *
load_keys(const Index *index, const WordKey *keys, guint count, GError **error)
{
	g_autoptr(GPtrArray) lists = cached_array_new(count);
	WordKey missing_keys[MAX_QUERY_WORDS + 1];
	WordList *missing[MAX_QUERY_WORDS + 1];
	guint missing_count = 0;

	for (guint i = 0; i < count; i++) {
		guint first = 0;

		while (keys[first] != keys[i])
			first++;
		lists->pdata[i] = first < i ?
					  cached_ref(lists->pdata[first]) :
					  cache_get(word_key(index, keys[i]));
		if (lists->pdata[i])
			continue;
		lists->pdata[i] = word_list_new(index->facts);
		missing_keys[missing_count] = keys[i];
		missing[missing_count++] = lists->pdata[i];
	}
	if (!read_lists(index, missing_keys, missing, missing_count, error))
		return NULL;
	return g_steal_pointer(&lists);
}

/* The messages that have every part, with their uses of the last. */
static WordList *
load_parts(const Index *index, const WordKey *parts, GError **error)
{
	guint32 limit = index->facts->id_limit;
	guint count = 0;

	while (parts[count])
		count++;

	g_autoptr(GPtrArray) each = load_keys(index, parts, count, error);
	if (!each)
		return NULL;

	const WordList *last = each->pdata[count - 1];
	WordList *list = word_list_new(index->facts);

	bitset_unite(list->having, last->having, limit);
	for (guint i = 0; i + 1 < count; i++)
		bitset_intersect(list->having,
				 ((WordList *)each->pdata[i])->having, limit);
	bitset_foreach(id, list->having, limit)
		list->uses[id] = last->uses[id];
	return list;
}

GPtrArray *
word_lists_load(Db *db, const MailScope *scope, const Facts *facts,
		const Terms *terms, const Bitset *visible, GError **error)
{
	const Index index = { db, scope, facts };
	WordKey keys[MAX_QUERY_WORDS + 1];
	guint count = terms->word_count;

	for (guint i = 0; i < count; i++)
		keys[i] = terms->words[i].key;
	keys[count] = terms->whole;

	g_autoptr(GPtrArray) lists = load_keys(&index, keys, count + 1, error);
	for (guint i = 0; lists && i < count; i++) {
		if (!terms->words[i].parts[0] || terms->excluded[i] ||
		    word_list_count(lists->pdata[i], facts, visible) > 0)
			continue;
		cached_unref(lists->pdata[i]);
		lists->pdata[i] =
			load_parts(&index, terms->words[i].parts, error);
		if (!lists->pdata[i])
			return NULL;
	}
	return g_steal_pointer(&lists);
}
