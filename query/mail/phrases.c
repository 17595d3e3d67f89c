#include "query/mail/phrases.h"

#include "common/error.h"
#include "common/mail/word_pairs.h"
#include "query/mail/pair_filters.h"

#define TEXTS_AT_ONCE 32

static gboolean
is_asked_for(const PhraseQuery *query, const Phrase *phrase)
{
	return query->only ? phrase == query->only : !phrase->excluded;
}

static gboolean
check_time(const PhraseQuery *query, GError **error)
{
	return !tool_out_of_time(query->call) ||
	       fail(error, ANNALS_ERROR_LIMIT,
		    "the search ran out of time\n"
		    "hint: A phrase of common words is slow; add a rarer word to it, or give dates.");
}

/* Returns how many there are. */
static guint
list_probes(const PhraseQuery *query, gint64 *probes)
{
	const Terms *terms = query->terms;
	guint count = 0;

	for (guint p = 0; p < terms->phrase_count; p++) {
		const Phrase *phrase = &terms->phrases[p];
		const WordKeys *words = terms->words + phrase->first;

		for (guint i = 1;
		     is_asked_for(query, phrase) && i < phrase->count; i++)
			for (guint probe = 0; probe < PAIR_PROBES; probe++)
				probes[count++] =
					pair_probe(pair_hash(words[i - 1].key,
							     words[i].key),
						   probe);
	}
	return count;
}

void
phrases_narrow(const PhraseQuery *query, const MailScope *scope,
	       Bitset *messages, guint32 id_limit)
{
	gint64 probes[MAX_QUERY_WORDS * PAIR_PROBES];
	guint count = list_probes(query, probes);

	if (count == 0 || !query->call->keeps_cache)
		return;
	pair_filters_warm(query->call->db, scope, id_limit);
	pair_filters_screen(scope, probes, count, messages, id_limit);
}

/* Drops the messages whose filters lack a pair of the phrases. */
static gboolean
screen(const PhraseQuery *query, Ids *messages, GError **error)
{
	static const char sql[] =
		"SELECT ARRAY(SELECT message_id FROM word_pairs"
		" WHERE message_id = ANY (ARRAY(SELECT unnest($1)))"
		"   AND EXISTS (SELECT FROM unnest($2) probe"
		"                WHERE NOT " SQL_PROBE("filter", "probe") ")"
		" ORDER BY message_id)";
	gint64 probes[MAX_QUERY_WORDS * PAIR_PROBES];
	guint count = list_probes(query, probes), kept = 0;

	if (count == 0 || messages->len == 0)
		return TRUE;

	g_autoptr(Ids) lacking = ids_new();
	g_autoptr(PGresult) rows = db_query(
		query->call->db, sql,
		DB_PARAMS(ids_param(messages), db_longs(probes, count)), error);
	if (!rows)
		return FALSE;
	ids_add_array(lacking, rows, 0, 0);
	for (guint i = 0; i < messages->len; i++)
		if (!ids_contain(lacking, ids_data(messages)[i]))
			ids_data(messages)[kept++] = ids_data(messages)[i];
	g_array_set_size(messages, kept);
	return TRUE;
}

static gboolean
has_phrases(const PhraseQuery *query, const char *subject, const char *text)
{
	const Terms *terms = query->terms;

	for (guint p = 0; p < terms->phrase_count; p++) {
		const Phrase *phrase = &terms->phrases[p];
		const WordKeys *words = terms->words + phrase->first;

		if (is_asked_for(query, phrase) &&
		    !words_find(subject, words, phrase->count) &&
		    !words_find(text, words, phrase->count))
			return FALSE;
	}
	return TRUE;
}

/* Counts a message for its thread, and returns the count before. */
static guint
tally(GHashTable *counts, const PhraseQuery *query, guint32 message, guint add)
{
	gpointer thread = GUINT_TO_POINTER(query->threads->of[message]);
	guint before = GPOINTER_TO_UINT(g_hash_table_lookup(counts, thread));

	g_hash_table_insert(counts, thread, GUINT_TO_POINTER(before + add));
	return before;
}

/* Adds those that have the phrases to "found", and to their threads' "hits". */
static gboolean
read_texts(const PhraseQuery *query, const Ids *messages, Ids *found,
	   GHashTable *hits, GError **error)
{
	static const char sql[] =
		"SELECT m.* FROM unnest($1) wanted, LATERAL"
		" (SELECT id, subject, " SQL_ALL_TEXT
		"    FROM messages m WHERE id = wanted LIMIT 1) m";

	for (guint done = 0; done < messages->len; done += TEXTS_AT_ONCE) {
		DbParam some =
			db_ints(ids_data(messages) + done,
				MIN(messages->len - done, TEXTS_AT_ONCE));
		g_autoptr(PGresult) rows =
			db_query(query->call->db, sql, DB_PARAMS(some), error);

		if (!rows || !check_time(query, error))
			return FALSE;
		for (int row = 0; row < PQntuples(rows); row++) {
			guint32 id = (guint32)db_get_int(rows, row, 0);

			if (has_phrases(query, db_get_text(rows, row, 1),
					db_get_text(rows, row, 2))) {
				ids_add(found, id);
				tally(hits, query, id, 1);
			}
		}
	}
	return TRUE;
}

/*
 * A thread's first candidates mostly do, since replies quote the phrase. So
 * each round reads only a few of every thread that needs more, twice as many as
 * the round before.
 */
static gboolean
find_enough(const PhraseQuery *query, Ids *messages, guint per_thread,
	    Ids *found, GError **error)
{
	g_autoptr(GHashTable) hits = g_hash_table_new(NULL, NULL);
	g_autoptr(Ids) unread = g_array_copy(messages);

	for (guint64 share = per_thread; unread->len > 0; share *= 2) {
		g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
		g_autoptr(Ids) round = ids_new();
		guint left = 0;

		for (guint i = 0; i < unread->len; i++) {
			guint32 id = ids_data(unread)[i];

			if (tally(hits, query, id, 0) >= per_thread)
				continue;
			if (tally(taken, query, id, 1) < share)
				ids_add(round, id);
			else
				ids_data(unread)[left++] = id;
		}
		g_array_set_size(unread, left);
		if (!read_texts(query, round, found, hits, error))
			return FALSE;
	}
	ids_sort(found);
	return TRUE;
}

gboolean
phrases_keep(const PhraseQuery *query, Ids *messages, guint per_thread,
	     GError **error)
{
	gboolean has_any = query->only || terms_first_required(query->terms);
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	g_autoptr(Ids) found = ids_new();
	guint kept = 0;

	if (!check_time(query, error) || !screen(query, messages, error) ||
	    (has_any &&
	     !find_enough(query, messages, per_thread, found, error)))
		return FALSE;
	for (guint i = 0; i < messages->len; i++) {
		guint32 id = ids_data(messages)[i];

		if ((!has_any || ids_contain(found, id)) &&
		    tally(taken, query, id, 1) < per_thread)
			ids_data(messages)[kept++] = id;
	}
	g_array_set_size(messages, kept);
	return TRUE;
}
