/*
 * indexer/links/versions.c - which patch is a new version of which
 *
 * Each post is compared with the latest earlier posts that share a key with it,
 * and one of those may become its previous version. The posts that are joined
 * so, in any number of steps, are the versions of one patch. They need not be
 * in one series, since an author may move a patch from one series to another.
 */
#include "common/parallel.h"
#include "indexer/links/hash_index.h"
#include "indexer/links/keys.h"
#include "indexer/links/stages.h"
#include "indexer/progress.h"

#define NEXT_NUMBER_WITHIN DAYS(14)

/* Nobody revises a patch in so few seconds. */
#define SENT_TOGETHER_WITHIN 20

typedef struct {
	Post *const *all; /* in order; the index numbers them so */
	const HashIndex *hash_index;
	const Ids *stale; /* sorted */
	guint32 *found;	  /* the previous version of each of "all" that seeks */
} Search;

/* What rules a version out, however alike the diffs are. */
static gboolean
may_follow(const Post *later, const Post *earlier)
{
	const Patchset *new = later->patchset, *old = earlier->patchset;

	if (old->sent > new->sent || old == new ||
	    earlier->ours != later->ours ||
	    earlier->backport != later->backport ||
	    later->sent - earlier->sent > REVIVED_WITHIN)
		return FALSE;
	if (new->is_corrected && !patchset_has_alias(old, new->follows))
		return FALSE;
	/*
	 * A suggestion may grow into a patch, but only into its own sender's.
	 */
	if (new->is_suggestion && !old->is_suggestion)
		return FALSE;
	if (old->is_suggestion || post_is_pasted(earlier) ||
	    post_is_pasted(later))
		return later->author == earlier->author &&
		       (!post_is_pasted(later) ||
			later->thread == earlier->thread);
	return TRUE;
}

/*
 * With no path in common, it is a port to another project, unless the file was
 * renamed or the diff was made in another folder.
 */
static gboolean
may_be_renamed(const Post *later, const Post *earlier, Overlap overlap)
{
	gboolean same_thread = later->thread == earlier->thread;

	if (later->is_reply)
		return same_thread;
	return later->title == earlier->title &&
	       later->author == earlier->author &&
	       later->names == earlier->names &&
	       (overlap.files == 0 ||
		(same_thread && patchset_has_higher_label(later->patchset,
							  earlier->patchset)));
}

/*
 * As 'Patch "Limit the heat" has been added to the 6.1-stable tree' is: a diff
 * in the text of a new message, whose subject does not offer it as a patch.
 */
static gboolean
may_be_notice(const Post *post)
{
	return post->is_inline && !post->is_reply && !post->is_rfc &&
	       !post->subject_says_patch && !post->label && post->total == 0;
}

/* Whether a lone v3 follows a lone v2 soon, and so on. */
static gboolean
has_next_number(const Post *later, const Post *earlier)
{
	const Patchset *new = later->patchset, *old = earlier->patchset;

	return new->label && old->label &&new->parts == 1 && old->parts == 1 &&
	       later->sent - earlier->sent <=
			       NEXT_NUMBER_WITHIN &&g_ascii_strtoull(
				       new->label, NULL, 10) ==
		       g_ascii_strtoull(old->label, NULL, 10) + 1;
}

/* The less the headers agree, the more alike the diffs must be. */
static gboolean
is_alike_enough(const Post *later, const Post *earlier, Overlap overlap)
{
	double similarity = overlap_similarity(overlap);
	gboolean same_author = later->author == earlier->author;
	gboolean same_thread = later->thread == earlier->thread;
	gboolean is_higher =
		patchset_has_higher_label(later->patchset, earlier->patchset);
	gboolean is_soon = later->sent - earlier->sent <= REWRITTEN_WITHIN;
	gboolean is_slight = overlap.weight < FEW_LINES;

	if (later->title && later->title == earlier->title)
		return similarity >= 0.25 ||
		       (is_higher && is_soon && (same_author || same_thread));
	/* Under another title, other senders' copies are robots' notices. */
	if (overlap.files == 0 ||
	    !(same_author || is_higher || !later->is_inline))
		return FALSE;
	if ((may_be_notice(later) && may_be_notice(earlier)) ||
	    (!is_higher && later->message != earlier->message &&
	     later->sent - earlier->sent <= SENT_TOGETHER_WITHIN))
		return FALSE;
	if (same_author && !is_slight && has_next_number(later, earlier))
		return similarity >= 0.25;
	if (same_thread && same_author && !post_is_pasted(later) &&
	    !post_is_pasted(earlier))
		return similarity >= 0.25;
	if (same_thread)
		return similarity >= REVISED_SIMILARITY;
	if (same_author)
		return similarity >= (is_soon && !is_slight ? 0.5 : 0.7) &&
		       (is_soon || !is_slight);
	return similarity >= 0.8 && !is_slight;
}

/* How much "later" looks like a new version of "earlier"; 0 if it is none. */
static double
version_score(const Post *later, const Post *earlier)
{
	if (!may_follow(later, earlier))
		return 0;

	Overlap overlap =
		fingerprints_overlap(&later->sketch, &earlier->sketch);
	gboolean same_title = later->title && later->title == earlier->title;

	if (!is_alike_enough(later, earlier, overlap) ||
	    !(posts_share_path(later, earlier) ||
	      may_be_renamed(later, earlier, overlap)))
		return 0;
	return 0.01 + overlap_similarity(overlap) + (same_title ? 0.5 : 0);
}

/* The best of some earlier posts, which are offered to it in order. */
typedef struct {
	const Post *post;
	double best;
} Choice;

/* The latest version counts, though an older one may be more alike. */
static void
offer(Choice *choice, const Post *post, double score)
{
	gboolean is_newer =
		!choice->post || choice->post->patchset != post->patchset;

	if (score > (is_newer ? choice->best / 2 : choice->best))
		choice->post = post;
	choice->best = MAX(choice->best, score);
}

/*
 * Between Ann's v1 and v2, someone else may have sent a copy of v1. That comes
 * between them only if it is a version in its own right.
 */
static const Post *
choose_previous(const Post *post, Post *const *all, const Ids *earlier)
{
	Choice any = { 0 }, own = { 0 }, suggested = { 0 };

	for (guint i = 0; i < earlier->len; i++) {
		const Post *other = all[ids_data(earlier)[i]];
		double score = version_score(post, other);

		offer(other->patchset->is_suggestion ? &suggested : &any, other,
		      score);
		if (other->author == post->author &&
		    !other->patchset->is_suggestion)
			offer(&own, other, score);
	}
	if (own.post && own.best > any.best / 2 && !any.post->is_reply &&
	    !patchset_has_higher_label(any.post->patchset, own.post->patchset))
		return own.post;
	return any.post ? any.post : suggested.post;
}

static gboolean
find_previous(gsize index, G_GNUC_UNUSED guint worker, gpointer data,
	      G_GNUC_UNUSED GError **error)
{
	const Search *search = data;
	const Post *post = search->all[index];

	if (!ids_contain(search->stale, post->patch))
		return TRUE;

	g_autoptr(Ids) keys = ids_new();
	g_autoptr(Ids) earlier = ids_new();

	post_version_keys(post, keys);
	for (guint i = 0; i < keys->len; i++) {
		HashRange range =
			hash_index_find(search->hash_index, ids_data(keys)[i],
					0, (guint32)index);

		for (int left = LATEST_WITH_KEY;
		     left > 0 && range.end > range.first; left--)
			ids_add(earlier, (--range.end)->number);
	}
	ids_sort(earlier);

	const Post *previous = choose_previous(post, search->all, earlier);

	search->found[index] = previous ? previous->patch : 0;
	progress_advance(1);
	return TRUE;
}

static HashIndex *
index_keys(const GPtrArray *all)
{
	HashIndex *hash_index = hash_index_new();
	g_autoptr(Ids) keys = ids_new();

	for (guint i = 0; i < all->len; i++) {
		post_version_keys(all->pdata[i], g_array_set_size(keys, 0));
		for (guint k = 0; k < keys->len; k++)
			hash_index_add(hash_index, ids_data(keys)[k], i);
	}
	hash_index_seal(hash_index);
	return hash_index;
}

gboolean
versions_find_previous(Posts *posts, const Ids *stale, const Ids *changed,
		       Ids *unsettled, GError **error)
{
	g_autoptr(Ids) wanted = g_array_copy((Ids *)stale);

	progress_start("finding earlier versions", stale->len);
	if (!keys_find_earlier(posts, stale, KEY_VERSION, wanted, error) ||
	    !posts_load(posts, wanted, WITH_SKETCHES, error))
		return FALSE;

	g_autoptr(GPtrArray) all = posts_in_order(posts);
	g_autoptr(HashIndex) hash_index = index_keys(all);
	g_autofree guint32 *found = g_new0(guint32, all->len + 1);
	Search search = { (Post *const *)all->pdata, hash_index, stale, found };

	parallel_for(all->len, find_previous, &search, NULL);
	for (guint i = 0; i < all->len; i++) {
		Post *post = all->pdata[i];

		if (!ids_contain(stale, post->patch))
			continue;
		if (post->previous != found[i] ||
		    ids_contain(changed, found[i]))
			ids_add(unsettled, post->patch);
		post->previous = found[i];
	}
	return TRUE;
}

gboolean
versions_add(Db *db, Ids *patches, GError **error)
{
	static const char sql[] =
		"WITH RECURSIVE related(patch) AS ("
		"  SELECT unnest($1)"
		"  UNION"
		"  SELECT near.patch FROM related, LATERAL ("
		"    SELECT previous_patch_id FROM series_members WHERE patch_id = related.patch"
		"    UNION ALL"
		"    SELECT patch_id FROM series_members WHERE previous_patch_id = related.patch"
		"  ) near(patch) WHERE near.patch IS NOT NULL)"
		" SELECT patch FROM related";

	if (patches->len > 0 &&
	    !ids_query(patches, db, sql, DB_PARAMS(ids_param(patches)), error))
		return FALSE;
	ids_sort(patches);
	return TRUE;
}

gboolean
versions_load(Posts *posts, Ids *patches, GError **error)
{
	if (!versions_add(posts->db, patches, error) ||
	    !posts_load(posts, patches, WITHOUT_SKETCHES, error))
		return FALSE;

	g_autoptr(GPtrArray) versions = g_ptr_array_new();

	for (guint i = 0; i < patches->len; i++)
		g_ptr_array_add(versions,
				posts_find(posts, ids_data(patches)[i]));
	posts_sort(versions);
	for (guint i = 0; i < versions->len; i++) {
		Post *post = versions->pdata[i];
		const Post *previous = posts_find(posts, post->previous);

		post->first = previous ? previous->first : post;
		if (previous) {
			post->other_version = post->first->other_version;
			post->first->other_version = post;
		}
	}
	return TRUE;
}
