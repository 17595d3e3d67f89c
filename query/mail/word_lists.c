#include "query/mail/word_lists.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WordLists, word_lists_free)

static gboolean
read_page(const WordLists *lists, PageCursor cursor, WordKey key,
	  GArray *postings)
{
	while (page_next(&cursor) && cursor.key < key)
		continue;
	if (cursor.page.damaged || cursor.key != key)
		return !cursor.page.damaged;

	/* A posting takes two bytes at least. */
	guint count = postings->len;
	g_array_set_size(postings,
			 count + (guint)(cursor.list.end - cursor.list.next) /
					 2);

	for (Posting posting = { 0 }; posting_next(&cursor.list, &posting);) {
		if (posting.message >= lists->facts->id_limit)
			return FALSE;
		if (facts_have(lists->facts, posting.message, lists->until))
			g_array_index(postings, Posting, count++) = posting;
	}
	g_array_set_size(postings, count);
	return !cursor.list.damaged;
}

static GArray *
postings_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(Posting));
}

/* Returns a GArray of Posting for each key. */
static GPtrArray *
load_keys(const WordLists *lists, Db *db, const WordKey *keys, guint count,
	  GError **error)
{
	static const char sql[] =
		"SELECT wanted.n - 1, page.lists"
		"  FROM word_segments s, unnest($1) WITH ORDINALITY wanted(key, n),"
		"       LATERAL (SELECT lists FROM word_pages"
		"                 WHERE segment = s.id AND last_key >= wanted.key"
		"                 ORDER BY last_key LIMIT 1) page";
	g_autoptr(PGresult) rows = db_query(
		db, sql, DB_PARAMS(db_longs((const gint64 *)keys, count)),
		error);
	g_autoptr(GPtrArray) found =
		g_ptr_array_new_full(count, (GDestroyNotify)g_array_unref);

	if (!rows)
		return NULL;
	while (found->len < count)
		g_ptr_array_add(found, postings_new());

	for (int row = 0; row < PQntuples(rows); row++) {
		gint64 i = db_get_int(rows, row, 0);
		gsize size = 0;
		const guint8 *page = db_get_bytes(rows, row, 1, &size);

		if (!read_page(lists, page_cursor(page, size), keys[i],
			       found->pdata[i])) {
			fail_damaged_index(error);
			return NULL;
		}
	}
	return g_steal_pointer(&found);
}

/* Adds the messages that have every part, with their uses of the last. */
static gboolean
load_parts(const WordLists *lists, Db *db, const WordKey *parts,
	   GArray *postings, GError **error)
{
	guint count = 0;

	while (parts[count])
		count++;

	g_autoptr(GPtrArray) each = load_keys(lists, db, parts, count, error);
	g_autofree guint8 *found = g_new0(guint8, lists->facts->id_limit);

	for (guint part = 0; each && part < count; part++) {
		const GArray *having = each->pdata[part];

		for (guint i = 0; i < having->len; i++) {
			Posting posting = g_array_index(having, Posting, i);

			if (++found[posting.message] == count)
				g_array_append_val(postings, posting);
		}
	}
	return each != NULL;
}

WordLists *
word_lists_load(Db *db, const Facts *facts, const Terms *terms, gint64 until,
		GError **error)
{
	g_autoptr(WordLists) lists = g_new0(WordLists, 1);
	WordKey keys[MAX_QUERY_WORDS + 1];
	guint count = terms->word_count;

	for (guint i = 0; i < count; i++)
		keys[i] = terms->words[i].key;
	keys[count] = terms->whole;

	lists->until = until;
	lists->facts = facts;
	lists->words = load_keys(lists, db, keys, count + 1, error);
	if (!lists->words)
		return NULL;
	lists->whole = g_ptr_array_steal_index(lists->words, count);

	for (guint i = 0; i < count; i++) {
		GArray *postings = lists->words->pdata[i];

		if (postings->len == 0 && terms->words[i].parts[0] &&
		    !terms->excluded[i] &&
		    !load_parts(lists, db, terms->words[i].parts, postings,
				error))
			return NULL;
	}
	return g_steal_pointer(&lists);
}

void
word_lists_free(WordLists *lists)
{
	g_clear_pointer(&lists->words, g_ptr_array_unref);
	g_clear_pointer(&lists->whole, g_array_unref);
	g_free(lists);
}
