/*
 * indexer/links/ranking.c - which of the patches like a commit it came from
 *
 * No one signal is safe. A committer may rewrite a small diff and keep its
 * subject, an author date may be that of an older version, and a one-line diff
 * matches posts that are years apart. So the less that two diffs share, the
 * more else must agree.
 */
#include "indexer/links/ranking.h"

#include "indexer/links/stages.h"

/* Fewer shared lines than this could be chance. */
#define SLIGHT (3 * LINE_WEIGHT)
#define AMPLE (10 * LINE_WEIGHT)
#define VAST (50 * LINE_WEIGHT)

#define FRESH DAYS(30)
#define RECENT DAYS(180)

/* One way to account for a commit: one patch, or parts of one patchset. */
typedef struct {
	GPtrArray *pairs;
	const char *method;
	double similarity, merit;
} Account;

/* How many things besides the diff point to the post. */
static guint
support(const Pair *pair)
{
	return (pair->titles >= SAME_TITLE ? 2 : pair->titles >= 0.5) +
	       2 * pair->same_date + pair->same_author + 2 * pair->is_cited;
}

static gboolean
is_open(const Pair *pair)
{
	/*
	 * What was posted afterwards is the commit itself, or else a follow-up.
	 */
	if (pair->age < -DAYS(1) && pair_similarity(pair) < 0.8)
		return FALSE;
	return !pair->is_taken;
}

/* Whether so many shared lines at that age are more than chance. */
static gboolean
is_believable(const Pair *pair, guint weight)
{
	if (pair->overlap.files == 0)
		return weight >= AMPLE &&
		       (support(pair) >= 2 ||
			(pair_similarity(pair) >= 0.7 && pair->age <= RECENT));
	return support(pair) >= 2 || weight >= AMPLE ||
	       pair->age <= (weight >= SLIGHT || pair->is_exact ? 2 * RECENT :
			     support(pair)			? RECENT :
								  2 * FRESH);
}

static double
least_likeness(const Pair *pair)
{
	if (support(pair) >= 2)
		return 0.25;
	/* A new file that was copied from a posted one is much like it. */
	if (pair->overlap.files < 1 && pair->overlap.weight >= AMPLE)
		return 0.7;
	return pair->age >= 0 && pair->age <= FRESH ? 0.4 : 0.55;
}

/* How the patch alone accounts for the commit, or NULL if it does not. */
static const char *
method_of(const Pair *pair)
{
	const Overlap *overlap = &pair->overlap;
	gboolean is_solid = overlap->weight >= SLIGHT || support(pair) >= 2;

	if (!is_open(pair))
		return NULL;
	if (is_believable(pair, overlap->weight)) {
		if (overlap->of_one >= 1 && overlap->of_other >= 1)
			return "exact";
		if (is_solid && overlap->of_one >= 0.8 &&
		    overlap->of_other < 0.6 && pair->titles < SAME_TITLE)
			return pair->age >= 0 ? "split" : NULL;
		if (pair_similarity(pair) >= least_likeness(pair))
			return "diff";
		if (overlap->weight >= AMPLE && overlap->of_other >= 0.8 &&
		    pair->age >= 0)
			return "squash";
		if (overlap->weight >= VAST && overlap->of_other >= 0.35 &&
		    overlap->files >= 0.7 && pair->age >= 0)
			return "reworked";
	}
	if (pair->same_date && pair->same_author && overlap->of_other >= 0.8)
		return "reworked";
	if (pair->titles >= SAME_TITLE && overlap->files > 0 &&
	    (pair->same_date ||
	     pair->age <= (pair->same_author ? RECENT : FRESH)))
		return "subject";
	return NULL;
}

static gboolean
was_current(const Pair *pair)
{
	gint64 committed = pair->post->sent + pair->age;

	return !pair->post->superseded || pair->post->superseded > committed;
}

/*
 * What is added to a pair's likeness to choose between pairs. The date, title
 * and author say which patch it was, but may be any version's: whoever reposts
 * a patch keeps them. So they count in full for all of its versions, and only
 * settle near ties between those. Among equals the last before the commit wins.
 */
static double
preference(const Pair *pair)
{
	double days = (double)ABS(pair->age) / DAYS(1);

	return pair->metadata_bonus + 0.05 * pair->overlap.files +
	       0.035 * pair->is_exact + 0.03 * pair->same_date +
	       0.015 * (pair->age >= 0 && was_current(pair)) +
	       0.01 / (1 + days / 30) + 0.005 * (pair->titles >= SAME_TITLE) +
	       0.005 * pair->is_cited - 0.03 * (pair->age < 0) -
	       0.005 * pair->post->is_reply;
}

static void
add_metadata_bonuses(Pair *pairs, guint count)
{
	for (const Pair *pair = pairs; pair < pairs + count; pair++) {
		double credit = 0.3 * pair->same_date +
				0.05 * pair->same_author +
				0.05 * pair->is_cited +
				(pair->titles >= 0.5 ? 0.15 * pair->titles : 0);

		for (Pair *versions = pairs;
		     credit > 0 && versions < pairs + count; versions++)
			if (versions->post->first == pair->post->first)
				versions->metadata_bonus =
					MAX(versions->metadata_bonus, credit);
	}
}

static void
consider(Account *best, GPtrArray *pairs, const char *method, double similarity)
{
	double merit = 0;

	for (guint i = 0; i < pairs->len; i++)
		merit = MAX(merit, similarity + preference(pairs->pdata[i]));
	if (merit > best->merit) {
		g_ptr_array_unref(best->pairs);
		*best = (Account){ g_ptr_array_ref(pairs), method, similarity,
				   merit };
	}
}

/* A later part may have rewritten much of an earlier one. */
static gboolean
may_be_squashed(const Pair *pair)
{
	return is_open(pair) && pair->overlap.files > 0 &&
	       pair->overlap.of_other >= 0.3;
}

static double
merit_as_part(const Pair *pair)
{
	return pair->overlap.of_one + pair->overlap.of_other +
	       2 * preference(pair);
}

/* One part of a series is often posted again on its own. */
static void
choose_versions(GPtrArray *parts, const Pair *pairs, guint count)
{
	for (guint i = 0; i < parts->len; i++)
		for (const Pair *pair = pairs; pair < pairs + count; pair++) {
			const Pair *part = parts->pdata[i];

			if (pair->post->first == part->post->first &&
			    may_be_squashed(pair) &&
			    pair->post->patchset->parts < parts->len &&
			    pair->post->sent > part->post->sent &&
			    merit_as_part(pair) > merit_as_part(part) &&
			    !g_ptr_array_find(parts, pair, NULL))
				parts->pdata[i] = (gpointer)pair;
		}
}

static void
consider_squash(Account *best, const Pair *pairs, guint count,
		const Patchset *patchset)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new();
	double covered = 0, largest = 0, size = 0;
	guint weight = 0;

	for (const Pair *pair = pairs; pair < pairs + count; pair++)
		if (pair->post->patchset == patchset && may_be_squashed(pair))
			g_ptr_array_add(parts, (gpointer)pair);
	choose_versions(parts, pairs, count);
	for (guint i = 0; i < parts->len; i++) {
		const Pair *pair = parts->pdata[i];

		covered += pair->overlap.of_one;
		largest = MAX(largest, pair_similarity(pair));
		size += pair->overlap.of_one / pair->overlap.of_other;
		weight += pair->overlap.weight;
	}
	if (parts->len < 2 || largest >= 1)
		return;

	double similarity = harmonic_mean(MIN(covered, 1), covered / size);

	if (similarity >= 0.5 && is_believable(parts->pdata[0], weight))
		consider(best, parts, "squash", similarity);
}

static gboolean
has_version_of(const GPtrArray *pairs, const Post *post)
{
	for (guint i = 0; i < pairs->len; i++)
		if (((const Pair *)pairs->pdata[i])->post->first == post->first)
			return TRUE;
	return FALSE;
}

static gboolean
may_be_remainder(const Pair *pair, const Pair *chosen)
{
	if (!may_be_squashed(pair) || pair->age < 0 || pair->age > RECENT)
		return FALSE;
	if (pair->post->thread == chosen->post->thread)
		return pair->overlap.of_other >= 0.7 &&
		       pair->overlap.weight > 0;
	return pair->overlap.of_other >= 0.9 && pair->overlap.weight >= SLIGHT;
}

/* Adds the patches from elsewhere that make up what the account leaves over. */
static void
add_remainder(Account *account, const Pair *pairs, guint count)
{
	double covered = 0;

	for (guint i = 0; i < account->pairs->len; i++)
		covered += ((const Pair *)account->pairs->pdata[i])
				   ->overlap.of_one;
	for (;;) {
		const Pair *next = NULL;

		for (const Pair *pair = pairs; pair < pairs + count; pair++)
			if (may_be_remainder(pair, account->pairs->pdata[0]) &&
			    pair->overlap.of_one <= 1.2 * (1 - covered) &&
			    !has_version_of(account->pairs, pair->post) &&
			    (!next ||
			     pair_similarity(pair) + preference(pair) >
				     pair_similarity(next) + preference(next)))
				next = pair;
		if (!next)
			return;
		g_ptr_array_add(account->pairs, (gpointer)next);
		covered += next->overlap.of_one;
		account->method = "squash";
		account->similarity =
			MAX(account->similarity, MIN(covered, 0.9));
	}
}

static Account
best_account(const Pair *pairs, guint count)
{
	g_autoptr(GHashTable) patchsets = g_hash_table_new(NULL, NULL);
	Account best = { .pairs = g_ptr_array_new() };

	for (const Pair *pair = pairs; pair < pairs + count; pair++) {
		const char *method = method_of(pair);

		if (method) {
			g_autoptr(GPtrArray) alone = g_ptr_array_new();

			g_ptr_array_add(alone, (gpointer)pair);
			consider(&best, alone, method, pair_similarity(pair));
		}
		if (may_be_squashed(pair) &&
		    g_hash_table_add(patchsets, pair->post->patchset))
			consider_squash(&best, pairs, count,
					pair->post->patchset);
	}
	if (best.method)
		add_remainder(&best, pairs, count);
	return best;
}

/* Each thing that agrees takes away a part of the doubt that is left. */
static double
sureness(const Pair *pair, double similarity)
{
	double slightness =
		(double)LINE_WEIGHT / (LINE_WEIGHT + 4 * pair->overlap.weight);
	double doubt = 1 - MAX(similarity, 0.8 * pair->overlap.of_one) *
				   (1 - slightness / 2);

	for (guint i = support(pair); i > 0; i--)
		doubt *= 0.75;
	return 1 - doubt;
}

static gboolean
is_linked(const GArray *links, const Post *post)
{
	for (guint i = 0; i < links->len; i++)
		if (g_array_index(links, Link, i).post == post)
			return TRUE;
	return FALSE;
}

static void
add_version(GArray *others, const Post *post, const Pair *pairs, guint count,
	    double applied_score)
{
	Link link = { .post = post,
		      .method = "version",
		      .score = 0.7 * applied_score };

	for (const Pair *pair = pairs; pair < pairs + count; pair++)
		if (pair->post == post) {
			const char *method = method_of(pair);
			double score = sureness(pair, pair_similarity(pair));

			link.overlap = pair->overlap;
			link.method = method ? method : link.method;
			link.score = CLAMP(score, link.score, applied_score);
		}
	g_array_append_val(others, link);
}

static int
compare_versions(gconstpointer one, gconstpointer other)
{
	const Link *a = one, *b = other;

	if (a->score != b->score)
		return a->score > b->score ? -1 : 1;
	return post_compare(b->post, a->post);
}

static void
add_other_versions(GArray *links, const Pair *pairs, guint count,
		   gint64 committed)
{
	g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(Link));
	double score = g_array_index(links, Link, 0).score;

	for (guint i = 0; i < links->len; i++) {
		const Post *applied = g_array_index(links, Link, i).post;

		for (const Post *versions = applied->first; versions;
		     versions = versions->other_version)
			if (versions->sent <= MAX(committed, applied->sent) &&
			    !is_linked(links, versions) &&
			    !is_linked(others, versions))
				add_version(others, versions, pairs, count,
					    score);
	}
	for (const Pair *pair = pairs; pair < pairs + count; pair++)
		if (pair_similarity(pair) >= 0.8 && method_of(pair) &&
		    !is_linked(links, pair->post) &&
		    !is_linked(others, pair->post))
			add_version(others, pair->post, pairs, count, score);

	g_array_sort(others, compare_versions);
	for (guint i = 0; i < others->len; i++)
		g_array_index(others, Link, i).rank = i + 2;
	g_array_append_vals(links, others->data, others->len);
}

GArray *
rank_pairs(Pair *pairs, guint count, gint64 committed)
{
	GArray *links = g_array_new(FALSE, FALSE, sizeof(Link));

	add_metadata_bonuses(pairs, count);

	Account account = best_account(pairs, count);

	for (guint i = 0; i < account.pairs->len; i++) {
		const Pair *pair = account.pairs->pdata[i];
		Link link = { pair->post, pair->overlap, account.method,
			      sureness(pair, account.similarity), 1 };

		g_array_append_val(links, link);
	}
	g_ptr_array_unref(account.pairs);
	if (links->len > 0)
		add_other_versions(links, pairs, count, committed);
	return links;
}
