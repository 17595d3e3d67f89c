#include "query/mail/ranking.h"

#include <math.h>

#include "query/mail/heap.h"
#include "query/mail/meaning.h"
#include "query/mail/word_lists.h"

/* BM25's: how soon repetition stops counting, and how much length dilutes. */
#define K1 1.2f
#define B 0.75f

/* As shares of the most that a word can score in a message's own words. */
#define SUBJECT_WEIGHT 1.0f
#define ELSEWHERE_WEIGHT 0.25f

/* A word in more than a third of the mail is no place to cut a passage. */
#define TELLING_RARITY 1.1f

/* Above any sum of words, so that such messages tie and the newest leads. */
#define WHOLE_SUBJECT_SCORE 1e6f

#define FUSED_BY_WORDS 1000

struct Ranking {
	const Terms *terms;
	const Facts *facts;
	WordLists *lists;
	Standing *standings; /* by id; the one at 0 stands for no message */
	Bitset *ranked;
	Heap heap; /* of those, from the first ranking_next() on */
	float own_average, all_average;
	guint32 visible;
};

static float
saturate(guint uses, float length, float average)
{
	return (float)uses /
	       ((float)uses + K1 * (1 - B + B * length / average));
}

static void
measure(Ranking *ranking)
{
	FactTotals totals = facts_totals(ranking->facts, ranking->lists->until);
	float messages = (float)MAX(totals.messages, 1);

	ranking->visible = (guint32)totals.messages;
	ranking->own_average = (float)(totals.own_words + 1) / messages;
	ranking->all_average = (float)(totals.all_words + 1) / messages;
}

static const GArray *
postings_of(const Ranking *ranking, guint word)
{
	return ranking->lists->words->pdata[word];
}

static void
score_word(Ranking *ranking, guint word, const Bitset *eligible)
{
	const GArray *postings = postings_of(ranking, word);
	float having = (float)postings->len;
	float rarity = logf(1 + ((float)ranking->visible - having + 0.5f) /
					(having + 0.5f));
	gboolean is_telling = rarity >= TELLING_RARITY;

	for (guint i = 0; i < postings->len; i++) {
		Posting posting = g_array_index(postings, Posting, i);

		if (!bitset_has(eligible, posting.message))
			continue;

		MessageFacts facts = ranking->facts->of[posting.message];
		Standing *standing = &ranking->standings[posting.message];
		guint own = (posting.uses & USES_OWN) / USES_OWN_ONCE;
		guint anywhere = posting.uses & USES_ANYWHERE;
		float weight = posting.uses & USES_SUBJECT ? SUBJECT_WEIGHT : 0;

		/* Own words are in the body too, so they always score more. */
		weight += ELSEWHERE_WEIGHT *
			  (own ? 1 :
				 saturate(anywhere, facts.all_words,
					  ranking->all_average));
		weight += saturate(own, facts.own_words, ranking->own_average);
		standing->score += rarity * weight;
		bitset_add(ranking->ranked, posting.message);

		if (own && !standing->own_word &&
		    (is_telling || !standing->other_word))
			standing->own_word = (guint8)(word + 1);
		if (anywhere && !standing->other_word)
			standing->other_word = (guint8)(word + 1);
	}
}

static int
compare_rarity(gconstpointer a, gconstpointer b, gpointer ranking)
{
	guint one = postings_of(ranking, *(const guint32 *)a)->len;
	guint other = postings_of(ranking, *(const guint32 *)b)->len;

	return (one > other) - (one < other);
}

static void
score_words(Ranking *ranking, const Bitset *eligible)
{
	const Terms *terms = ranking->terms;
	g_autoptr(Ids) order = ids_new();

	for (guint word = 0; word < terms->word_count; word++) {
		gboolean wanted = !terms->excluded[word];

		for (guint i = 0; wanted && i < order->len; i++)
			wanted = terms->words[ids_data(order)[i]].key !=
				 terms->words[word].key;
		if (wanted)
			ids_add(order, word);
	}
	g_array_sort_with_data(order, compare_rarity, ranking);
	for (guint i = 0; i < order->len; i++)
		score_word(ranking, ids_data(order)[i], eligible);

	const GArray *subjects = ranking->lists->whole;
	for (guint i = 0; i < subjects->len; i++) {
		guint32 id = g_array_index(subjects, Posting, i).message;

		ranking->standings[id].score = WHOLE_SUBJECT_SCORE;
		ranking->standings[id].is_subject = TRUE;
		if (bitset_has(eligible, id))
			bitset_add(ranking->ranked, id);
	}
}

static void
keep_having(const Ranking *ranking, const Phrase *phrase, Bitset *messages)
{
	for (guint word = 0; word < phrase->count; word++) {
		const GArray *postings =
			postings_of(ranking, phrase->first + word);
		g_autofree Bitset *having =
			bitset_new(ranking->facts->id_limit);

		for (guint i = 0; i < postings->len; i++)
			bitset_add(having,
				   g_array_index(postings, Posting, i).message);
		bitset_intersect(messages, having, ranking->facts->id_limit);
	}
}

Bitset *
ranking_having(const Ranking *ranking, const Phrase *phrase)
{
	Bitset *messages = bitset_new_full(ranking->facts->id_limit);

	keep_having(ranking, phrase, messages);
	return messages;
}

void
ranking_restrict(Ranking *ranking, const Bitset *messages)
{
	bitset_intersect(ranking->ranked, messages, ranking->facts->id_limit);
}

Ranking *
ranking_new(Db *db, const MailScope *scope, const Facts *facts,
	    const Terms *terms, GError **error)
{
	WordLists *lists =
		word_lists_load(db, facts, terms, scope->until, error);
	if (!lists)
		return NULL;

	Ranking *ranking = g_new(Ranking, 1);
	*ranking = (Ranking){
		.terms = terms,
		.facts = facts,
		.lists = lists,
		.standings = g_new0(Standing, facts->id_limit),
		.ranked = bitset_new(facts->id_limit),
	};

	/* The lists hold nothing from "until" on. */
	g_autofree Bitset *eligible = scope->since > 0 ?
					      facts_in_dates(facts, scope) :
					      bitset_new_full(facts->id_limit);
	for (guint i = 0; i < terms->phrase_count; i++)
		if (!terms->phrases[i].excluded)
			keep_having(ranking, &terms->phrases[i], eligible);
	measure(ranking);
	score_words(ranking, eligible);
	return ranking;
}

void
ranking_free(Ranking *ranking)
{
	word_lists_free(ranking->lists);
	g_free(ranking->standings);
	g_free(ranking->ranked);
	heap_clear(&ranking->heap);
	g_free(ranking);
}

const Standing *
ranking_standing(const Ranking *ranking, guint32 message)
{
	return &ranking->standings[message < ranking->facts->id_limit ?
					   message :
					   0];
}

static gboolean
is_ranked(const Ranking *ranking, guint32 id)
{
	return id < ranking->facts->id_limit && bitset_has(ranking->ranked, id);
}

/* No score is negative, so their bits are in the same order as they are. */
static void
add_to_heap(const Ranking *ranking, Heap *heap, guint32 id)
{
	guint32 score;

	memcpy(&score, &ranking->standings[id].score, sizeof score);
	heap_add(heap, (guint64)score << 32 | ranking->facts->of[id].sent_at,
		 id);
}

void
ranking_sort(const Ranking *ranking, Ids *messages)
{
	g_auto(Heap) heap = heap_new(messages->len);

	for (guint i = 0; i < messages->len; i++)
		if (is_ranked(ranking, ids_data(messages)[i]))
			add_to_heap(ranking, &heap, ids_data(messages)[i]);
	g_array_set_size(messages, 0);
	for (HeapItem item; heap_pop(&heap, &item);)
		ids_add(messages, item.id);
}

guint32
ranking_next(Ranking *ranking)
{
	HeapItem best;

	if (!ranking->heap.items) {
		ranking->heap = heap_new(ranking->facts->id_limit);
		bitset_foreach(id, ranking->ranked, ranking->facts->id_limit)
			add_to_heap(ranking, &ranking->heap, (guint32)id);
	}
	return heap_pop(&ranking->heap, &best) ? best.id : 0;
}

void
ranking_fuse(Ranking *ranking, const Ids *nearest, gboolean keeps_words)
{
	g_autoptr(Ids) best = ids_new();

	for (guint32 id; keeps_words && best->len < FUSED_BY_WORDS &&
			 (id = ranking_next(ranking));)
		ids_add(best, id);
	heap_clear(&ranking->heap);

	/* The rest keep their order, below all that are fused. */
	bitset_foreach(id, ranking->ranked, ranking->facts->id_limit)
		if (keeps_words)
			ranking->standings[id].score *= 1e-12F;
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
		if (!is_ranked(ranking, id))
			ranking->standings[id].score = 0;
		ranking->standings[id].score +=
			1.0F / (float)(FUSION_RANK + i + 1);
		bitset_add(ranking->ranked, id);
	}
}
