#include "query/mail/ranking.h"

#include <math.h>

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
	WordLists *lists;
	Standing *standings; /* by id; the one at 0 stands for no message */
	Ids *heap;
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
	FactTotals totals =
		facts_totals(ranking->lists->facts, ranking->lists->until);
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
score_word(Ranking *ranking, guint word)
{
	const GArray *postings = postings_of(ranking, word);
	float having = (float)postings->len;
	float rarity = logf(1 + ((float)ranking->visible - having + 0.5f) /
					(having + 0.5f));
	gboolean is_telling = rarity >= TELLING_RARITY;

	for (guint i = 0; i < postings->len; i++) {
		Posting posting = g_array_index(postings, Posting, i);
		MessageFacts facts = ranking->lists->facts->of[posting.message];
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
score_words(Ranking *ranking)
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
		score_word(ranking, ids_data(order)[i]);

	const GArray *subjects = ranking->lists->whole;
	for (guint i = 0; i < subjects->len; i++) {
		Standing *standing =
			&ranking->standings[g_array_index(subjects, Posting, i)
						    .message];

		standing->score = WHOLE_SUBJECT_SCORE;
		standing->is_subject = TRUE;
	}
}

Ids *
ranking_having(const Ranking *ranking, const Phrase *phrase)
{
	g_autofree guint8 *found =
		g_new0(guint8, ranking->lists->facts->id_limit);
	Ids *messages = ids_new();

	for (guint word = 0; word < phrase->count; word++) {
		const GArray *postings =
			postings_of(ranking, phrase->first + word);

		for (guint i = 0; i < postings->len; i++) {
			guint32 id =
				g_array_index(postings, Posting, i).message;

			if (++found[id] == phrase->count)
				ids_add(messages, id);
		}
	}
	return messages;
}

void
ranking_restrict(Ranking *ranking, Ids *messages)
{
	guint next = 0;

	ids_sort(messages);
	for (guint32 id = 0; id < ranking->lists->facts->id_limit; id++)
		if (next < messages->len && ids_data(messages)[next] == id)
			next++;
		else
			ranking->standings[id].score = 0;
}

Ranking *
ranking_new(Db *db, const MailScope *scope, const Terms *terms, GError **error)
{
	WordLists *lists = word_lists_load(db, terms, scope, error);
	if (!lists)
		return NULL;

	Ranking *ranking = g_new(Ranking, 1);
	*ranking = (Ranking){
		.terms = terms,
		.lists = lists,
		.standings = g_new0(Standing, lists->facts->id_limit),
	};
	measure(ranking);
	score_words(ranking);

	for (guint32 id = 0; scope->since > 0 && id < lists->facts->id_limit;
	     id++)
		if (lists->facts->of[id].sent_at < scope->since)
			ranking->standings[id].score = 0;
	for (guint i = 0; i < terms->phrase_count; i++)
		if (!terms->phrases[i].excluded) {
			g_autoptr(Ids) having =
				ranking_having(ranking, &terms->phrases[i]);

			ranking_restrict(ranking, having);
		}
	return ranking;
}

void
ranking_free(Ranking *ranking)
{
	word_lists_free(ranking->lists);
	g_free(ranking->standings);
	g_clear_pointer(&ranking->heap, g_array_unref);
	g_free(ranking);
}

Standing *
ranking_standing(Ranking *ranking, guint32 message)
{
	return &ranking->standings[message < ranking->lists->facts->id_limit ?
					   message :
					   0];
}

gboolean
ranking_precedes(const Ranking *ranking, guint32 one, guint32 other)
{
	const Standing *standings = ranking->standings;
	const MessageFacts *facts = ranking->lists->facts->of;

	if (standings[one].score != standings[other].score)
		return standings[one].score > standings[other].score;
	if (facts[one].sent_at != facts[other].sent_at)
		return facts[one].sent_at > facts[other].sent_at;
	return one > other;
}

static void
sift_down(const Ranking *ranking, guint at)
{
	guint32 *heap = ids_data(ranking->heap);
	guint count = ranking->heap->len;
	guint32 sinking = heap[at];

	for (guint child; (child = at * 2 + 1) < count; at = child) {
		if (child + 1 < count &&
		    ranking_precedes(ranking, heap[child + 1], heap[child]))
			child++;
		if (!ranking_precedes(ranking, heap[child], sinking))
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
}

/* A page needs the best few dozen of many thousands, so nothing is sorted. */
static void
make_heap(Ranking *ranking)
{
	guint count = 0;

	ranking->heap = ids_new();
	g_array_set_size(ranking->heap, ranking->lists->facts->id_limit);
	for (guint32 id = 1; id < ranking->lists->facts->id_limit; id++)
		if (ranking->standings[id].score > 0)
			ids_data(ranking->heap)[count++] = id;
	g_array_set_size(ranking->heap, count);
	for (guint at = count / 2; at-- > 0;)
		sift_down(ranking, at);
}

guint32
ranking_next(Ranking *ranking)
{
	if (!ranking->heap)
		make_heap(ranking);
	if (ranking->heap->len == 0)
		return 0;

	guint32 best = ids_data(ranking->heap)[0];
	g_array_remove_index_fast(ranking->heap, 0);
	if (ranking->heap->len > 0)
		sift_down(ranking, 0);
	return best;
}

void
ranking_fuse(Ranking *ranking, const Ids *nearest, gboolean keeps_words)
{
	g_autoptr(Ids) best = ids_new();

	for (guint32 id; keeps_words && best->len < FUSED_BY_WORDS &&
			 (id = ranking_next(ranking));)
		ids_add(best, id);
	g_clear_pointer(&ranking->heap, g_array_unref);

	/* The rest keep their order, below all that are fused. */
	for (guint32 id = 1; id < ranking->lists->facts->id_limit; id++)
		ranking->standings[id].score *= keeps_words ? 1e-12F : 0;
	for (guint i = 0; i < best->len; i++) {
		Standing *standing = &ranking->standings[ids_data(best)[i]];

		standing->score = (float)standing->is_subject +
				  1.0F / (float)(FUSION_RANK + i + 1);
	}
	for (guint i = 0; i < nearest->len; i++)
		if (ids_data(nearest)[i] < ranking->lists->facts->id_limit)
			ranking->standings[ids_data(nearest)[i]].score +=
				1.0F / (float)(FUSION_RANK + i + 1);
}
