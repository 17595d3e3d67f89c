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

typedef struct {
	Post *const *all; /* in order; the index numbers them so */
	const HashIndex *hash_index;
	const Ids *stale; /* sorted */
	guint32 *found;	  /* the previous version of each of "all" that seeks */
} Search;

/* How much "later" looks like a new version of "earlier"; 0 if it is none. */
static double
version_score(const Post *later, const Post *earlier)
{
	if (earlier->patchset->sent > later->patchset->sent ||
	    earlier->patchset == later->patchset ||
	    earlier->ours != later->ours ||
	    later->sent - earlier->sent > REVIVED_WITHIN)
		return 0;

	Overlap overlap =
		fingerprints_overlap(&later->sketch, &earlier->sketch);
	double similarity = overlap_similarity(overlap);
	gboolean same_title = later->title && later->title == earlier->title;
	gboolean same_author = later->author == earlier->author;
	gboolean same_thread = later->thread == earlier->thread;
	gboolean is_soon = later->sent - earlier->sent <= REWRITTEN_WITHIN;
	gboolean is_slight = overlap.weight < FEW_LINES;
	gboolean is_version;

	/* The less the headers agree, the more alike the diffs must be. */
	if (same_title)
		is_version = similarity >= 0.25 ||
			     (same_author && is_soon &&
			      patchset_has_higher_label(later->patchset,
							earlier->patchset));
	else if (same_thread)
		is_version = overlap.files > 0 &&
			     similarity >= (same_author ? 0.25 : 0.5);
	else if (same_author)
		is_version =
			overlap.files > 0 &&
			similarity >= (is_soon && !is_slight ? 0.5 : 0.7) &&
			(is_soon || !is_slight);
	else
		is_version =
			overlap.files > 0 && similarity >= 0.8 && !is_slight;
	return is_version ? 0.01 + similarity + (same_title ? 0.5 : 0) : 0;
}

static gboolean
find_previous(gsize index, G_GNUC_UNUSED guint worker, gpointer data,
	      G_GNUC_UNUSED GError **error)
{
	const Search *search = data;
	const Post *post = search->all[index], *previous = NULL;

	if (!ids_contain(search->stale, post->patch))
		return TRUE;

	g_autoptr(Ids) keys = ids_new();
	g_autoptr(Ids) earlier = ids_new();
	double best = 0;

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

	/* The latest version counts, though an older one may be more alike. */
	for (guint i = 0; i < earlier->len; i++) {
		const Post *other = search->all[ids_data(earlier)[i]];
		double score = version_score(post, other);
		gboolean is_newer =
			!previous || previous->patchset != other->patchset;

		if (score > (is_newer ? best / 2 : best))
			previous = other;
		best = MAX(best, score);
	}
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
