#include "query/mail/ranking.h"

#include <math.h>
#include <stdlib.h>

#include "query/mail/heap.h"
#include "query/mail/meaning.h"
#include "query/mail/word_lists.h"

/* BM25's: how soon repetition stops counting, and how much length dilutes. */
#define K1 1.2f
#define B 0.75f

/* As shares of the most that a word can score in a message's own words. */
#define SUBJECT_WEIGHT 1.0f
#define ELSEWHERE_WEIGHT 0.25f

/* The most that a word can score anywhere, with room for rounding. */
#define MAX_WEIGHT (SUBJECT_WEIGHT + ELSEWHERE_WEIGHT + 1.001f)

/* A word in more than a third of the mail is no place to cut a passage. */
#define TELLING_RARITY 1.1f

/* Above any sum of words, so that such messages tie and the newest leads. */
#define WHOLE_SUBJECT_SCORE 1e6f

#define FUSED_BY_WORDS 1000

/* A distinct word that the query looks for. */
typedef struct {
	const WordList *list;
	guint place; /* among the query's words */
	guint32 messages;
	float rarity;
} Word;

struct Ranking {
	const Facts *facts;
	GPtrArray *lists; /* from word_lists_load() */
	const WordList *subjects;
	Word words[MAX_QUERY_WORDS]; /* the rarest first */
	guint word_count;
	float own_average, all_average;
	Bitset *visible, *ranked;
	gboolean by_time;

	/* By id, for the "scored". The one at 0 stands for no message. */
	Standing *standings;
	Bitset *scored;

	/*
	 * It has had the ranked messages with any of the first so many words.
	 */
	Heap heap;
	guint admitted_words;
	Bitset *admitted;
};

static float
saturate(guint uses, float length, float average)
{
	return (float)uses /
	       ((float)uses + K1 * (1 - B + B * length / average));
}

static void
add_word(const Ranking *ranking, Standing *standing, const Word *word,
	 guint32 id)
{
	MessageFacts facts = ranking->facts->of[id];
	guint8 uses = word->list->uses[id];
	guint own = (uses & USES_OWN) / USES_OWN_ONCE;
	guint anywhere = uses & USES_ANYWHERE;
	float weight = uses & USES_SUBJECT ? SUBJECT_WEIGHT : 0;

	/* Own words are in the body too, so they always score more. */
	if (own) {
		weight += ELSEWHERE_WEIGHT;
		weight += saturate(own, facts.own_words, ranking->own_average);
	} else {
		weight += ELSEWHERE_WEIGHT * saturate(anywhere, facts.all_words,
						      ranking->all_average);
	}
	standing->score += word->rarity * weight;

	if (own && !standing->own_word &&
	    (word->rarity >= TELLING_RARITY || !standing->other_word))
		standing->own_word = (guint8)(word->place + 1);
	if (anywhere && !standing->other_word)
		standing->other_word = (guint8)(word->place + 1);
}

static Standing *
score(Ranking *ranking, guint32 id)
{
	Standing standing = { 0 };

	if (bitset_has(ranking->scored, id))
		return &ranking->standings[id];
	for (guint i = 0; i < ranking->word_count; i++)
		if (ranking->words[i].list->uses[id])
			add_word(ranking, &standing, &ranking->words[i], id);
	if (bitset_has(ranking->subjects->having, id)) {
		standing.score = WHOLE_SUBJECT_SCORE;
		standing.is_subject = TRUE;
	}
	bitset_add(ranking->scored, id);
	ranking->standings[id] = standing;
	return &ranking->standings[id];
}

const Standing *
ranking_standing(Ranking *ranking, guint32 message)
{
	return score(ranking, message < ranking->facts->id_limit ? message : 0);
}

static int
compare_rarity(gconstpointer a, gconstpointer b)
{
	const Word *one = a, *other = b;

	if (one->messages != other->messages)
		return one->messages < other->messages ? -1 : 1;
	return one->place < other->place ? -1 : 1;
}

static void
weigh_words(Ranking *ranking, const Terms *terms, gint64 until)
{
	FactTotals totals = facts_totals(ranking->facts, until);
	float all = (float)totals.messages;

	ranking->own_average = (float)(totals.own_words + 1) / MAX(all, 1);
	ranking->all_average = (float)(totals.all_words + 1) / MAX(all, 1);

	for (guint place = 0; place < terms->word_count; place++) {
		gboolean wanted = !terms->excluded[place];

		for (guint i = 0; wanted && i < ranking->word_count; i++)
			wanted = terms->words[ranking->words[i].place].key !=
				 terms->words[place].key;
		if (!wanted)
			continue;

		const WordList *list = ranking->lists->pdata[place];
		guint32 count =
			word_list_count(list, ranking->facts, ranking->visible);
		float having = (float)count;

		ranking->words[ranking->word_count++] = (Word){
			list, place, count,
			logf(1 + (all - having + 0.5f) / (having + 0.5f))
		};
	}
	qsort(ranking->words, ranking->word_count, sizeof(Word),
	      compare_rarity);
}

static void
keep_having(const Ranking *ranking, const Phrase *phrase, Bitset *messages)
{
	for (guint word = 0; word < phrase->count; word++) {
		const WordList *list =
			ranking->lists->pdata[phrase->first + word];

		bitset_intersect(messages, list->having,
				 ranking->facts->id_limit);
	}
}

Bitset *
ranking_having(const Ranking *ranking, const Phrase *phrase)
{
	Bitset *messages = bitset_new(ranking->facts->id_limit);

	bitset_unite(messages, ranking->visible, ranking->facts->id_limit);
	keep_having(ranking, phrase, messages);
	return messages;
}

void
ranking_restrict(Ranking *ranking, const Bitset *messages)
{
	bitset_intersect(ranking->ranked, messages, ranking->facts->id_limit);
}

static void
choose_ranked(Ranking *ranking, const Terms *terms, const MailScope *scope)
{
	guint32 limit = ranking->facts->id_limit;
	g_autofree Bitset *recent =
		facts_in_dates(ranking->facts, scope->since, END_OF_TIME);

	bitset_unite(ranking->ranked, ranking->subjects->having, limit);
	for (guint i = 0; i < ranking->word_count; i++)
		bitset_unite(ranking->ranked, ranking->words[i].list->having,
			     limit);
	ranking_restrict(ranking, ranking->visible);
	ranking_restrict(ranking, recent);
	for (guint i = 0; i < terms->phrase_count; i++)
		if (!terms->phrases[i].excluded)
			keep_having(ranking, &terms->phrases[i],
				    ranking->ranked);
}

Ranking *
ranking_new(Db *db, const MailScope *scope, const Facts *facts,
	    const Terms *terms, GError **error)
{
	g_autofree Bitset *visible = facts_in_dates(facts, 0, scope->until);
	GPtrArray *lists =
		word_lists_load(db, scope, facts, terms, visible, error);
	if (!lists)
		return NULL;

	Ranking *ranking = g_new(Ranking, 1);
	*ranking = (Ranking){
		.facts = facts,
		.lists = lists,
		.subjects = lists->pdata[terms->word_count],
		.visible = g_steal_pointer(&visible),
		.ranked = bitset_new(facts->id_limit),
		.standings = g_new(Standing, facts->id_limit),
		.scored = bitset_new(facts->id_limit),
		.heap = heap_new(facts->id_limit),
		.admitted = bitset_new(facts->id_limit),
	};
	weigh_words(ranking, terms, scope->until);
	choose_ranked(ranking, terms, scope);
	return ranking;
}

void
ranking_free(Ranking *ranking)
{
	g_ptr_array_unref(ranking->lists);
	g_free(ranking->visible);
	g_free(ranking->ranked);
	g_free(ranking->standings);
	g_free(ranking->scored);
	heap_clear(&ranking->heap);
	g_free(ranking->admitted);
	g_free(ranking);
}

static gboolean
is_ranked(const Ranking *ranking, guint32 id)
{
	return id < ranking->facts->id_limit && bitset_has(ranking->ranked, id);
}

/* No score is negative, so their bits are in the same order as they are. */
static void
add_to_heap(Ranking *ranking, Heap *heap, guint32 id)
{
	guint32 bits = 0;

	if (!ranking->by_time)
		memcpy(&bits, &score(ranking, id)->score, sizeof bits);
	heap_add(heap, (guint64)bits << 32 | ranking->facts->of[id].sent_at,
		 id);
}

void
ranking_sort(Ranking *ranking, Ids *messages)
{
	g_auto(Heap) heap = heap_new(messages->len);

	for (guint i = 0; i < messages->len; i++)
		if (is_ranked(ranking, ids_data(messages)[i]))
			add_to_heap(ranking, &heap, ids_data(messages)[i]);
	g_array_set_size(messages, 0);
	for (HeapItem item; heap_pop(&heap, &item);)
		ids_add(messages, item.id);
}

static void
admit(Ranking *ranking, const Bitset *messages)
{
	guint32 limit = ranking->facts->id_limit;
	g_autofree Bitset *fresh = bitset_new(limit);

	for (gsize i = 0; i < bitset_words(limit); i++)
		fresh[i] = messages[i] & ranking->ranked[i] &
			   ~ranking->admitted[i];
	bitset_unite(ranking->admitted, fresh, limit);
	bitset_foreach(id, fresh, limit)
		add_to_heap(ranking, &ranking->heap, (guint32)id);
}

/* Whether the heap's first beats all that lack the words admitted so far. */
static gboolean
is_first_certain(Ranking *ranking)
{
	const HeapItem *first = heap_first(&ranking->heap);
	float bound = 0;

	for (guint i = ranking->admitted_words; i < ranking->word_count; i++)
		bound += ranking->words[i].rarity * MAX_WEIGHT;
	return first && ranking->standings[first->id].score > bound;
}

guint32
ranking_next(Ranking *ranking)
{
	HeapItem best;

	while (ranking->admitted_words < ranking->word_count &&
	       !is_first_certain(ranking)) {
		if (ranking->admitted_words == 0)
			admit(ranking, ranking->subjects->having);
		admit(ranking,
		      ranking->words[ranking->admitted_words++].list->having);
	}

	/* After a fusion, the heap may hold some that were left out since. */
	while (heap_pop(&ranking->heap, &best))
		if (is_ranked(ranking, best.id))
			return best.id;
	return 0;
}

void
ranking_order_by_time(Ranking *ranking)
{
	for (guint i = 0; i < ranking->word_count; i++)
		ranking_restrict(ranking, ranking->words[i].list->having);
	ranking->by_time = TRUE;
	ranking->admitted_words = ranking->word_count;
	admit(ranking, ranking->ranked);
}

void
ranking_fuse(Ranking *ranking, const Ids *nearest, gboolean keeps_words)
{
	g_autoptr(Ids) best = ids_new();

	for (guint32 id; keeps_words && best->len < FUSED_BY_WORDS &&
			 (id = ranking_next(ranking));)
		ids_add(best, id);

	/* The rest keep their order, below all that are fused. */
	bitset_foreach(id, ranking->ranked, ranking->facts->id_limit)
		if (keeps_words)
			score(ranking, (guint32)id)->score *= 1e-12F;
		else
			bitset_remove(ranking->ranked, id);
	for (guint i = 0; i < best->len; i++) {
		Standing *standing = &ranking->standings[ids_data(best)[i]];

		standing->score = (float)standing->is_subject +
				  1.0F / (float)(FUSION_RANK + i + 1);
	}
	for (guint i = 0; i < nearest->len; i++) {
		guint32 id = ids_data(nearest)[i];

		if (id >= ranking->facts->id_limit)
			continue;

		Standing *standing = score(ranking, id);
		if (!is_ranked(ranking, id))
			standing->score = 0;
		standing->score += 1.0F / (float)(FUSION_RANK + i + 1);
		bitset_add(ranking->ranked, id);
	}

	/* The words no longer bound the scores. */
	ranking->heap.count = 0;
	ranking->admitted_words = ranking->word_count;
	bitset_foreach(id, ranking->ranked, ranking->facts->id_limit)
		add_to_heap(ranking, &ranking->heap, (guint32)id);
}
