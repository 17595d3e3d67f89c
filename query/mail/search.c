#include "query/mail/search.h"

#include "common/json/rows.h"
#include "common/mail/word_pairs.h"
#include "common/text/utf8.h"
#include "query/mail/heap.h"
#include "query/mail/passage.h"
#include "query/mail/phrases.h"

#define PASSAGES_PER_THREAD 3

/* How many messages are checked at once, at most. */
#define LARGEST_SLICE 4096

/* "only" is an excluded phrase, or NULL for the required ones. */
static gboolean
keep_with_phrases(const Search *search, const Phrase *only, Ids *messages,
		  guint per_thread, GError **error)
{
	const PhraseQuery query = { search->call, search->threads,
				    &search->terms, only };

	return phrases_keep(&query, messages, per_thread, error);
}

/* The exclusions need no such help: they concern only the best threads. */
static void
narrow_by_phrases(const Search *search)
{
	const PhraseQuery query = { search->call, search->threads,
				    &search->terms, NULL };
	const Phrase *phrase = terms_first_required(&search->terms);

	if (!phrase)
		return;

	g_autofree Bitset *messages = ranking_having(search->ranking, phrase);
	phrases_narrow(&query, &search->scope, messages,
		       search->facts->id_limit);
	ranking_restrict(search->ranking, messages);
}

/* What is known so far of each thread, by its id. */
typedef struct {
	Bitset *taken, *excluded;

	/* For an excluded phrase, the messages that have all its words. */
	Bitset *suspects[MAX_QUERY_WORDS];
} Choice;

static void
choice_clear(Choice *choice)
{
	g_free(choice->taken);
	g_free(choice->excluded);
	for (gsize i = 0; i < G_N_ELEMENTS(choice->suspects); i++)
		g_free(choice->suspects[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Choice, choice_clear)

/* The index settles an excluded word. A phrase waits for its threads' turn. */
static Choice
choice_new(const Search *search)
{
	Choice choice = { .taken = bitset_new(search->threads->limit),
			  .excluded = bitset_new(search->threads->limit) };

	for (guint i = 0; i < search->terms.phrase_count; i++) {
		const Phrase *phrase = &search->terms.phrases[i];

		if (!phrase->excluded)
			continue;

		g_autofree Bitset *having =
			ranking_having(search->ranking, phrase);
		if (phrase->count > 1)
			choice.suspects[i] = g_steal_pointer(&having);
		else
			bitset_foreach(id, having, search->facts->id_limit)
				bitset_add(choice.excluded,
					   search->threads->of[id]);
	}
	return choice;
}

/* The dash of a subject, "handle -EAGAIN", excludes nothing. */
static gboolean
may_add_thread(const Search *search, const Choice *choice, guint32 message)
{
	guint32 thread = search->threads->of[message];

	return !bitset_has(choice->taken, thread) &&
	       (!bitset_has(choice->excluded, thread) ||
		ranking_standing(search->ranking, message)->is_subject);
}

/* Of "suspects", those in the threads of "slice", the shortest first. */
static Ids *
suspects_beside(const Search *search, const Choice *choice,
		const Bitset *suspects, const Ids *slice)
{
	const guint32 *thread_of = search->threads->of;
	g_autofree Bitset *threads = bitset_new(search->threads->limit);
	g_auto(Heap) heap = heap_new(search->facts->id_limit);
	Ids *messages = ids_new();

	for (guint i = 0; i < slice->len; i++)
		if (!bitset_has(choice->excluded,
				thread_of[ids_data(slice)[i]]))
			bitset_add(threads, thread_of[ids_data(slice)[i]]);
	bitset_foreach(id, suspects, search->facts->id_limit)
		if (bitset_has(threads, thread_of[id]))
			heap_add(&heap,
				 G_MAXUINT16 - search->facts->of[id].all_words,
				 (guint32)id);
	for (HeapItem item; heap_pop(&heap, &item);)
		ids_add(messages, item.id);
	return messages;
}

/* Finds out which of the threads of some messages have an excluded phrase. */
static gboolean
exclude_by_phrases(const Search *search, Choice *choice, const Ids *slice,
		   GError **error)
{
	for (guint p = 0; p < search->terms.phrase_count && slice->len > 0;
	     p++) {
		if (!choice->suspects[p])
			continue;

		g_autoptr(Ids) messages = suspects_beside(
			search, choice, choice->suspects[p], slice);
		if (!keep_with_phrases(search, &search->terms.phrases[p],
				       messages, 1, error))
			return FALSE;
		for (guint i = 0; i < messages->len; i++)
			bitset_add(choice->excluded,
				   search->threads->of[ids_data(messages)[i]]);
	}
	return TRUE;
}

Ids *
search_best_threads(Search *search, guint count, GError **error)
{
	g_auto(Choice) choice = choice_new(search);
	g_autoptr(Ids) best = ids_new();

	for (guint size = MIN(count, LARGEST_SLICE); best->len < count;
	     size = MIN(size * 2, LARGEST_SLICE)) {
		g_autoptr(Ids) slice = ids_new();

		for (guint32 id;
		     slice->len < size && (id = ranking_next(search->ranking));)
			if (may_add_thread(search, &choice, id))
				ids_add(slice, id);
		if (slice->len == 0)
			break;
		if (!keep_with_phrases(search, NULL, slice, 1, error) ||
		    !exclude_by_phrases(search, &choice, slice, error))
			return NULL;

		for (guint i = 0; i < slice->len && best->len < count; i++) {
			guint32 id = ids_data(slice)[i];

			if (may_add_thread(search, &choice, id)) {
				bitset_add(choice.taken,
					   search->threads->of[id]);
				ids_add(best, search->threads->of[id]);
			}
		}
	}
	return g_steal_pointer(&best);
}

Ids *
search_best_in_threads(const Search *search, const Ids *threads, GError **error)
{
	static const char sql[] =
		"SELECT m.id FROM unnest($1) wanted, LATERAL"
		" (SELECT id FROM messages WHERE thread_id = wanted OFFSET 0) m";
	g_autoptr(Ids) members = ids_new();

	if (!ids_query(members, search->call->db, sql,
		       DB_PARAMS(ids_param(threads)), error))
		return NULL;
	ranking_sort(search->ranking, members);
	if (!keep_with_phrases(search, NULL, members, PASSAGES_PER_THREAD,
			       error))
		return NULL;
	return g_steal_pointer(&members);
}

static const char *
nearest_chunk(const Search *search, guint32 message, const char *own)
{
	for (int row = 0; row < PQntuples(search->nearest); row++)
		if (db_get_int(search->nearest, row, NEAREST_MESSAGE) ==
		    message)
			return own +
			       utf8_prefix_chars(
				       own, strlen(own),
				       (gsize)db_get_int(search->nearest, row,
							 NEAREST_START));
	return own;
}

gboolean
search_needs_all_text(const Search *search, guint32 message)
{
	return terms_first_required(&search->terms) ||
	       !ranking_standing(search->ranking, message)->own_word;
}

char *
search_passage(const Search *search, guint32 message, const char *own,
	       const char *all, guint characters)
{
	const Standing *standing = ranking_standing(search->ranking, message);
	const Phrase *phrase = terms_first_required(&search->terms);
	guint word =
		standing->own_word ? standing->own_word : standing->other_word;
	const char *texts[] = { own, all };

	for (gsize i = 0;
	     (phrase || word) && i < G_N_ELEMENTS(texts) && texts[i]; i++) {
		const char *spot =
			words_find(texts[i],
				   search->terms.words +
					   (phrase ? phrase->first : word - 1),
				   phrase ? phrase->count : 1);

		if (spot)
			return passage_around(texts[i], spot, characters);
	}
	own = nearest_chunk(search, message, own ? own : "");
	return passage_around(own, own, characters);
}

Ids *
search_best_messages(Search *search, guint count, GError **error)
{
	g_autoptr(Ids) best = ids_new();

	for (guint size = count; best->len < count;
	     size = MIN(size * 2, LARGEST_SLICE)) {
		g_autoptr(Ids) slice = ids_new();

		for (guint32 id;
		     slice->len < size && (id = ranking_next(search->ranking));)
			ids_add(slice, id);
		if (slice->len == 0)
			break;
		if (!keep_with_phrases(search, NULL, slice, count, error))
			return NULL;
		g_array_append_vals(best, slice->data,
				    MIN(slice->len, count - best->len));
	}
	return g_steal_pointer(&best);
}

static gboolean
restrict_to_author(Search *search, guint32 author, GError **error)
{
	g_autoptr(Keys) authors =
		facts_load_keys(search->facts, search->call->db, &search->scope,
				MAIL_AUTHOR_IDS, error);
	if (!authors)
		return FALSE;

	g_autofree Bitset *own = facts_with_key(search->facts, authors, author);
	ranking_restrict(search->ranking, own);
	return TRUE;
}

static gboolean
restrict_to_list(Search *search, GError **error)
{
	g_autofree Bitset *posted = facts_on_list(
		search->facts, search->call->db, search->scope.list, error);

	if (posted)
		ranking_restrict(search->ranking, posted);
	return posted != NULL;
}

static gboolean
add_meaning(Search *search, const Mode *mode, guint32 author, GError **error)
{
	g_autoptr(Ids) nearest = ids_new();

	search->nearest = nearest_messages(search->call->db, &search->scope,
					   author, mode, error);
	if (!search->nearest)
		return FALSE;
	for (int row = 0; row < PQntuples(search->nearest); row++)
		if (db_get_bool(search->nearest, row, NEAREST_MATCHES))
			ids_add(nearest, db_get_int(search->nearest, row,
						    NEAREST_MESSAGE));
	ranking_fuse(search->ranking, nearest, mode->by_words);
	return TRUE;
}

gboolean
search_rank(Search *search, const char *query, const Mode *mode, guint32 author,
	    GError **error)
{
	const MailScope *scope = &search->scope;
	Db *db = search->call->db;

	if (!terms_parse(&search->terms, query, error) ||
	    !(search->facts = facts_load(db, scope, error)) ||
	    !(search->threads = facts_load_keys(search->facts, db, scope,
						MAIL_THREAD_IDS, error)) ||
	    !(search->ranking = ranking_new(db, scope, search->facts,
					    &search->terms, error)))
		return FALSE;
	narrow_by_phrases(search);
	return (!author || restrict_to_author(search, author, error)) &&
	       (!mode->vector || add_meaning(search, mode, author, error)) &&
	       (!scope->list || restrict_to_list(search, error));
}

void
search_clear(Search *search)
{
	g_clear_pointer(&search->ranking, ranking_free);
	g_clear_pointer(&search->threads, cached_unref);
	g_clear_pointer(&search->facts, cached_unref);
	g_clear_pointer(&search->nearest, PQclear);
}
