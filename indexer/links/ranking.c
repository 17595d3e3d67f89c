/*
 * indexer/links/ranking.c - which of the similar patches a commit came from
 *
 * No one signal is safe. A committer may rewrite a small diff and keep its
 * subject, an author date may be that of an older version, and a one-line diff
 * matches posts that are years apart. So there are three steps, and README.md
 * follows one commit through them.
 *
 * 1. Filter. method_of() says whether a patch can be the commit's source at
 *    all. The less that two diffs share, the more else must agree.
 * 2. Choose. Each patch that passes is a Candidate, and so are the parts of a
 *    patchset taken together. The highest similarity plus bonus() wins.
 *    Another repository's patch wins only where none of ours will do.
 * 3. List. The winner's patches get rank 1, and their other versions follow.
 *
 * The numbers here are empirical. They were set while looking at the results
 * for liburing, erofs-utils and btrfs-progs, so run scripts/eval-links after
 * changing one.
 */
#include "indexer/links/ranking.h"

#include "indexer/links/stages.h"

/*
 * These bonuses tell one patch from another. Each is added to a similarity that
 * runs from 0 to 1, and is smaller the more patches it can be true of.
 */

/* "git am" copies the date to the second. It outweighs the next three. */
#define BONUS_DATE 0.3
/* Times the titles' similarity. Half as much, since titles get used again. */
#define BONUS_TITLE 0.15
/* Small, because an author sends many patches, and a thread holds many. */
#define BONUS_AUTHOR 0.05
#define BONUS_CITED 0.05

/*
 * These prove which version was applied, however it was edited afterwards. The
 * date counts for more, since a trailer may name an earlier discussion.
 */
#define PROOF_DATE 0.5
#define PROOF_NAMED 0.4

/*
 * Failing that, these tell the versions of one patch apart. They are small, so
 * that a diff which is clearly closer wins without them. Their order is what
 * matters.
 */

/* Times the share of files: a patch beats a copy of its lines elsewhere. */
#define TIE_FILES 0.05
/* Above the next two together, which only guess from the order of events. */
#define TIE_EXACT 0.035
/* No later version had replaced it. This beats any difference in age. */
#define TIE_CURRENT 0.015
/* Among equals the newest wins. It is halved at TIE_RECENT_DAYS. */
#define TIE_RECENT 0.01
#define TIE_RECENT_DAYS 30
/* The least: the title and the trailer have had their say in the bonuses. */
#define TIE_TITLE 0.005
#define TIE_CITED 0.005
/* A post after the commit loses more than its being recent can give it. */
#define PENALTY_POSTED_LATER 0.03
/* The least too: a patch in a reply loses only to its equal. */
#define PENALTY_REPLY 0.005

/* By how much a foreign patch must be more similar than ours, to beat it. */
#define PORT_MARGIN 0.25

/* The share of a diff that is nearly all of it. */
#define NEARLY_ALL 0.8

/* Titles that are this similar count for something, if less than SAME_TITLE. */
#define SIMILAR_TITLE 0.5

#define MONTH DAYS(30)

/* One way to explain a commit: one patch, or several that were squashed. */
typedef struct {
	GPtrArray *pairs;
	const char *method;
	double similarity;
	double total; /* the similarity plus the best bonus() of its pairs */
} Candidate;

/* How much of the commit's changes the patch has. */
static double
commit_share(const Pair *pair)
{
	return pair->overlap.of_one;
}

/* How much of the patch's changes the commit has. */
static double
patch_share(const Pair *pair)
{
	return pair->overlap.of_other;
}

static gboolean
has_same_title(const Pair *pair)
{
	return pair->titles >= SAME_TITLE;
}

static gboolean
was_posted_first(const Pair *pair)
{
	return pair->age >= 0;
}

static gboolean
is_version_of(const Post *post, const Post *other)
{
	return post->first == other->first;
}

/* Step 1: whether a patch can be the commit's source. */

/* Signs besides the diff: 2 points for a strong one, 1 for a weak one. */
static guint
evidence(const Pair *pair)
{
	guint title = has_same_title(pair) ? 2 : pair->titles >= SIMILAR_TITLE;

	return title + 2 * pair->same_date + 2 * pair->is_cited +
	       pair->same_author;
}

static gboolean
is_corroborated(const Pair *pair)
{
	return evidence(pair) >= 2;
}

/* A trailer may also name a bug report, or the patch that the commit fixes. */
static gboolean
is_named_source(const Pair *pair)
{
	return pair->is_named && has_same_title(pair);
}

/*
 * Repositories that share a list share idioms and headers too. So a port must
 * have much of the commit, or else a header that agrees.
 */
static gboolean
may_be_ported(const Pair *pair)
{
	return was_posted_first(pair) &&
	       (is_corroborated(pair) || (commit_share(pair) >= 0.6 &&
					  (pair->overlap.files > 0 ||
					   pair->overlap.weight >= FEW_LINES)));
}

static gboolean
is_eligible(const Pair *pair)
{
	if (is_named_source(pair))
		return TRUE;
	if (!pair->post->ours && !may_be_ported(pair))
		return FALSE;
	/* A later post is the commit itself, or else a mere follow-up. */
	if (pair->age < -DAYS(1) && pair_similarity(pair) < NEARLY_ALL)
		return FALSE;
	return !pair->is_taken;
}

/* Whether shared lines of that weight are more than chance, at that age. */
static gboolean
is_beyond_chance(const Pair *pair, guint weight)
{
	/* With no file in common, it would have to be code that was moved. */
	if (pair->overlap.files == 0)
		return weight >= MANY_LINES && (is_corroborated(pair) ||
						(pair_similarity(pair) >= 0.7 &&
						 pair->age <= 6 * MONTH));
	if (is_corroborated(pair) || weight >= MANY_LINES)
		return TRUE;
	if (weight >= FEW_LINES || pair->is_exact)
		return pair->age <= 12 * MONTH;
	return pair->age <= (evidence(pair) > 0 ? 6 : 2) * MONTH;
}

/* How similar the diffs must be for the commit to count as an edited patch. */
static double
least_similarity(const Pair *pair)
{
	if (is_corroborated(pair))
		return 0.25;
	/* A new file that was copied from a posted one is much like it. */
	if (pair->overlap.files < 1 && pair->overlap.weight >= MANY_LINES)
		return 0.7;
	return was_posted_first(pair) && pair->age <= MONTH ? 0.4 : 0.55;
}

/*
 * The patch has nearly all of the commit and much else, under another title. A
 * large patch has a few of anyone's lines by chance.
 */
static gboolean
looks_split(const Pair *pair)
{
	return commit_share(pair) >= NEARLY_ALL && patch_share(pair) < 0.6 &&
	       !has_same_title(pair) &&
	       (is_corroborated(pair) ||
		pair->overlap.weight >=
			(pair->same_author || patch_share(pair) >= 0.1 ?
				 FEW_LINES :
				 MANY_LINES));
}

/* The commit has nearly all of the patch, whatever else it has. */
static gboolean
looks_squashed(const Pair *pair)
{
	return pair->overlap.weight >= MANY_LINES &&
	       patch_share(pair) >= NEARLY_ALL && was_posted_first(pair);
}

/* It has every line of a small patch of late, in the same files, and more. */
static gboolean
looks_extended(const Pair *pair)
{
	return pair->overlap.weight >= FEW_LINES && patch_share(pair) >= 1 &&
	       pair->overlap.files >= 1 && was_posted_first(pair) &&
	       pair->age <= MONTH;
}

/* The commit keeps a good third of a large patch, in much the same files. */
static gboolean
looks_reworked(const Pair *pair)
{
	return pair->overlap.weight >= VERY_MANY_LINES &&
	       patch_share(pair) >= 0.35 && pair->overlap.files >= 0.7 &&
	       was_posted_first(pair);
}

/* How the commit came from the patch alone, or NULL if it did not. */
static const char *
method_of(const Pair *pair)
{
	if (!is_eligible(pair))
		return NULL;
	if (is_beyond_chance(pair, pair->overlap.weight)) {
		if (commit_share(pair) >= 1 && patch_share(pair) >= 1)
			return "exact";
		if (looks_split(pair))
			return was_posted_first(pair) ? "split" : NULL;
		if (pair_similarity(pair) >= least_similarity(pair))
			return "diff";
		if (looks_squashed(pair))
			return "squash";
		if (looks_reworked(pair) || looks_extended(pair))
			return "reworked";
	}

	/* The diffs do not settle it, but the headers may. */
	if (pair->same_date && pair->same_author &&
	    patch_share(pair) >= NEARLY_ALL)
		return "reworked";
	if (is_named_source(pair) || (has_same_title(pair) && pair->same_date))
		return "subject";
	if (has_same_title(pair) && pair->overlap.files > 0 &&
	    pair->age <= (pair->same_author ? 6 : 1) * MONTH)
		return "subject";
	if (pair->same_date && pair->same_author && pair->overlap.files > 0 &&
	    (pair->titles >= SIMILAR_TITLE || pair->overlap.files >= 0.5))
		return "reworked";
	return NULL;
}

/* Step 2: the best candidate. */

/*
 * The date, title and author say which patch it was, but not which version:
 * whoever reposts a patch keeps them. So all versions of a patch get the
 * highest bonus that any of them has earned.
 */
static void
set_metadata_bonuses(Pair *pairs, guint count)
{
	for (const Pair *pair = pairs; pair < pairs + count; pair++) {
		double titles =
			pair->titles >= SIMILAR_TITLE ? pair->titles : 0;
		double earned = BONUS_DATE * pair->same_date +
				BONUS_AUTHOR * pair->same_author +
				BONUS_CITED * pair->is_cited +
				BONUS_TITLE * titles;

		for (Pair *other = pairs; earned > 0 && other < pairs + count;
		     other++)
			if (is_version_of(other->post, pair->post))
				other->metadata_bonus =
					MAX(other->metadata_bonus, earned);
	}
}

/*
 * A maintainer may apply a patch, amend it, and post the result. The commit
 * then has the date of the first post, and the diff of the second.
 */
static void
trace_dates(Pair *pairs, guint count)
{
	for (Pair *dated = pairs; dated < pairs + count; dated++)
		for (Pair *pair = pairs;
		     dated->same_date && pair < pairs + count; pair++)
			pair->has_date |=
				pair == dated ||
				(is_version_of(pair->post, dated->post) &&
				 !pair->post->patchset->is_suggestion &&
				 pair->post->author != dated->post->author &&
				 pair->post->sent > dated->post->sent &&
				 pair_similarity(pair) >
					 MAX(pair_similarity(dated),
					     NEARLY_ALL));
}

/* Whether it was the latest version when the commit was made. */
static gboolean
was_current(const Pair *pair)
{
	gint64 committed = pair->post->sent + pair->age;

	return was_posted_first(pair) &&
	       (!pair->post->superseded || pair->post->superseded > committed);
}

/* What is added to a pair's similarity to choose between pairs. */
static double
bonus(const Pair *pair)
{
	double days = (double)ABS(pair->age) / DAYS(1);
	double sum = pair->metadata_bonus;

	sum += PROOF_DATE * pair->has_date;
	sum += PROOF_NAMED * is_named_source(pair);
	sum += TIE_FILES * pair->overlap.files;
	sum += TIE_EXACT * pair->is_exact;
	sum += TIE_CURRENT * was_current(pair);
	sum += TIE_RECENT / (1 + days / TIE_RECENT_DAYS);
	sum += TIE_TITLE * has_same_title(pair);
	sum += TIE_CITED * pair->is_cited;
	sum -= PENALTY_POSTED_LATER * !was_posted_first(pair);
	sum -= PENALTY_REPLY * pair->post->is_reply;
	return sum;
}

static void
keep_if_better(Candidate *best, GPtrArray *pairs, const char *method,
	       double similarity)
{
	double total = 0;

	for (guint i = 0; i < pairs->len; i++)
		total = MAX(total, similarity + bonus(pairs->pdata[i]));
	if (total > best->total) {
		g_ptr_array_unref(best->pairs);
		*best = (Candidate){ g_ptr_array_ref(pairs), method, similarity,
				     total };
	}
}

/* It asks for little, since a later part may rewrite much of an earlier one. */
static gboolean
may_be_squashed(const Pair *pair)
{
	return is_eligible(pair) && pair->overlap.files > 0 &&
	       patch_share(pair) >= 0.3;
}

static double
total_as_part(const Pair *pair)
{
	return commit_share(pair) + patch_share(pair) + 2 * bonus(pair);
}

/*
 * An author often posts a fixed part again without the others. Where that fits
 * the commit better, it takes the place of the original among "parts".
 */
static void
prefer_reposted_parts(GPtrArray *parts, const Pair *pairs, guint count)
{
	for (guint i = 0; i < parts->len; i++)
		for (const Pair *pair = pairs; pair < pairs + count; pair++) {
			const Pair *part = parts->pdata[i];

			if (is_version_of(pair->post, part->post) &&
			    may_be_squashed(pair) &&
			    pair->post->patchset->parts < parts->len &&
			    pair->post->sent > part->post->sent &&
			    total_as_part(pair) > total_as_part(part) &&
			    !g_ptr_array_find(parts, pair, NULL))
				parts->pdata[i] = (gpointer)pair;
		}
}

/*
 * Compares the commit with the parts of a patchset as if they were one patch.
 * Say that two parts each make up half of the commit, which has all of both.
 * Each alone has a similarity of 0.67, but together they have 1.
 */
static void
try_squash(Candidate *best, const Pair *pairs, guint count,
	   const Patchset *patchset)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new();
	double covered = 0, size = 0; /* both in units of the commit's size */
	double best_alone = 0;
	guint weight = 0;

	for (const Pair *pair = pairs; pair < pairs + count; pair++)
		if (pair->post->patchset == patchset && may_be_squashed(pair))
			g_ptr_array_add(parts, (gpointer)pair);
	prefer_reposted_parts(parts, pairs, count);
	for (guint i = 0; i < parts->len; i++) {
		const Pair *pair = parts->pdata[i];

		covered += commit_share(pair);
		size += commit_share(pair) / patch_share(pair);
		best_alone = MAX(best_alone, pair_similarity(pair));
		weight += pair->overlap.weight;
	}
	if (parts->len < 2 || best_alone >= 1)
		return;

	double similarity = harmonic_mean(MIN(covered, 1), covered / size);

	if (similarity >= 0.5 && is_beyond_chance(parts->pdata[0], weight))
		keep_if_better(best, parts, "squash", similarity);
}

static gboolean
has_version_of(const GPtrArray *pairs, const Post *post)
{
	for (guint i = 0; i < pairs->len; i++)
		if (is_version_of(((const Pair *)pairs->pdata[i])->post, post))
			return TRUE;
	return FALSE;
}

/* More is asked of a patch from another thread than of one from the same. */
static gboolean
may_be_fixup(const Pair *pair, const Pair *chosen)
{
	if (!may_be_squashed(pair) || !was_posted_first(pair) ||
	    pair->age > 6 * MONTH)
		return FALSE;
	if (pair->post->thread == chosen->post->thread)
		return pair->overlap.weight > 0 &&
		       patch_share(pair) >=
			       (pair->overlap.weight > LINE_WEIGHT ? 0.7 : 0.9);
	return patch_share(pair) >= 0.9 && pair->overlap.weight >= FEW_LINES;
}

/*
 * A committer may fold in patches from outside the patchset, such as a fix from
 * a reviewer's reply. This adds them, the best first, while they fit into the
 * part of the commit that is unexplained. Shares are rough, so they may exceed
 * it by a fifth.
 */
static void
add_fixups(Candidate *best, const Pair *pairs, guint count)
{
	double covered = 0;

	for (guint i = 0; i < best->pairs->len; i++)
		covered += commit_share(best->pairs->pdata[i]);
	for (;;) {
		const Pair *next = NULL;

		for (const Pair *pair = pairs; pair < pairs + count; pair++)
			if (may_be_fixup(pair, best->pairs->pdata[0]) &&
			    commit_share(pair) <= 1.2 * (1 - covered) &&
			    !has_version_of(best->pairs, pair->post) &&
			    (!next ||
			     pair_similarity(pair) + bonus(pair) >
				     pair_similarity(next) + bonus(next)))
				next = pair;
		if (!next)
			return;
		g_ptr_array_add(best->pairs, (gpointer)next);
		covered += commit_share(next);
		best->method = "squash";
		best->similarity = MAX(best->similarity, MIN(covered, 0.9));
	}
}

/* It has no pairs if no patch explains the commit. */
static Candidate
best_candidate(const Pair *pairs, guint count)
{
	g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
	Candidate best = { .pairs = g_ptr_array_new() };

	for (const Pair *pair = pairs; pair < pairs + count; pair++) {
		const char *method = method_of(pair);

		if (method) {
			g_autoptr(GPtrArray) alone = g_ptr_array_new();

			g_ptr_array_add(alone, (gpointer)pair);
			keep_if_better(&best, alone, method,
				       pair_similarity(pair));
		}
		if (may_be_squashed(pair) &&
		    g_hash_table_add(tried, pair->post->patchset))
			try_squash(&best, pairs, count, pair->post->patchset);
	}
	if (best.method)
		add_fixups(&best, pairs, count);
	return best;
}

/*
 * A port is often posted too, for this repository. The commit came from that
 * post, though the original may be as like it and have its author date.
 */
static gboolean
prefers_ours(const Candidate *ours, const Candidate *foreign)
{
	return !foreign->method ||
	       (ours->method &&
		(is_corroborated(ours->pairs->pdata[0]) ||
		 ours->similarity >= foreign->similarity - PORT_MARGIN));
}

static int
compare_ours_first(gconstpointer one, gconstpointer other,
		   G_GNUC_UNUSED gpointer data)
{
	return ((const Pair *)other)->post->ours -
	       ((const Pair *)one)->post->ours;
}

/* Step 3: the links and their scores. */

/* Each point of evidence() leaves this much of the doubt about a link. */
#define DOUBT_LEFT_PER_POINT 0.75

/* A commit that is wholly a part of a large patch counts as this similar. */
#define SIMILARITY_OF_PART 0.8

/* Another version gets at least this share of the applied one's score. */
#define OTHER_VERSION_SCORE 0.7

/* A link's score, from 0 to 1. It has no say in which candidate wins. */
static double
confidence(const Pair *pair, double similarity)
{
	/* A half for no shared line, a tenth for one, and 1/82 for ten. */
	double discount = (double)LINE_WEIGHT /
			  (LINE_WEIGHT + 4 * pair->overlap.weight) / 2;
	double doubt =
		1 - MAX(similarity, SIMILARITY_OF_PART * commit_share(pair)) *
			    (1 - discount);

	for (guint i = evidence(pair); i > 0; i--)
		doubt *= DOUBT_LEFT_PER_POINT;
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

/* A version that was rewritten since may have no pair with the commit. */
static void
add_version(GArray *others, const Post *post, const Pair *pairs, guint count,
	    double applied_score)
{
	Link link = { .post = post,
		      .method = "version",
		      .score = OTHER_VERSION_SCORE * applied_score };

	for (const Pair *pair = pairs; pair < pairs + count; pair++)
		if (pair->post == post) {
			const char *method = method_of(pair);
			double score = confidence(pair, pair_similarity(pair));

			link.overlap = pair->overlap;
			link.method = method ? method : link.method;
			link.score = CLAMP(score, link.score, applied_score);
		}
	g_array_append_val(others, link);
}

static int
compare_best_first(gconstpointer one, gconstpointer other)
{
	const Link *a = one, *b = other;

	if (a->score != b->score)
		return a->score > b->score ? -1 : 1;
	return post_compare(b->post, a->post);
}

/*
 * Adds, from rank 2 on, the versions of the applied patches that had been
 * posted by the time of the commit. Any other patch that is nearly the same as
 * the commit counts as one too, and so do the originals of a port.
 */
static void
add_other_versions(GArray *links, const Pair *pairs, guint count,
		   const GPtrArray *originals, gint64 committed)
{
	g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(Link));
	double score = g_array_index(links, Link, 0).score;

	for (guint i = 0; i < links->len; i++) {
		const Post *applied = g_array_index(links, Link, i).post;

		for (const Post *post = applied->first; post;
		     post = post->other_version)
			if (post->sent <= MAX(committed, applied->sent) &&
			    !is_linked(links, post) && !is_linked(others, post))
				add_version(others, post, pairs, count, score);
	}
	for (const Pair *pair = pairs; pair < pairs + count; pair++)
		if (((pair_similarity(pair) >= NEARLY_ALL && method_of(pair)) ||
		     g_ptr_array_find((GPtrArray *)originals, pair, NULL)) &&
		    !is_linked(links, pair->post) &&
		    !is_linked(others, pair->post))
			add_version(others, pair->post, pairs, count, score);

	g_array_sort(others, compare_best_first);
	for (guint i = 0; i < others->len; i++)
		g_array_index(others, Link, i).rank = i + 2;
	g_array_append_vals(links, others->data, others->len);
}

static void
add_applied(GArray *links, const Candidate *candidate)
{
	for (guint i = 0; i < candidate->pairs->len; i++) {
		const Pair *pair = candidate->pairs->pdata[i];
		Link link = { pair->post, pair->overlap, candidate->method,
			      confidence(pair, candidate->similarity), 1 };

		g_array_append_val(links, link);
	}
}

/* A port that keeps its title has its reasons in the original's thread. */
static gboolean
is_port_of(const Candidate *ours, const Candidate *foreign)
{
	if (!ours->method || !foreign->method)
		return FALSE;

	const Post *port = ((const Pair *)ours->pairs->pdata[0])->post;
	const Post *original = ((const Pair *)foreign->pairs->pdata[0])->post;

	return port->title && port->title == original->title;
}

GArray *
rank_pairs(Pair *pairs, guint count, gint64 committed)
{
	GArray *links = g_array_new(FALSE, FALSE, sizeof(Link));
	guint our_count = 0;

	set_metadata_bonuses(pairs, count);
	trace_dates(pairs, count);
	g_qsort_with_data(pairs, (int)count, sizeof(Pair), compare_ours_first,
			  NULL);
	while (our_count < count && pairs[our_count].post->ours)
		our_count++;

	Candidate ours = best_candidate(pairs, our_count);
	Candidate foreign =
		best_candidate(pairs + our_count, count - our_count);
	Candidate best = prefers_ours(&ours, &foreign) ? ours : foreign;

	add_applied(links, &best);
	if (best.pairs == ours.pairs && is_port_of(&ours, &foreign))
		add_applied(links, &foreign);
	if (links->len > 0)
		add_other_versions(links, pairs, count, foreign.pairs,
				   committed);
	g_ptr_array_unref(ours.pairs);
	g_ptr_array_unref(foreign.pairs);
	return links;
}
