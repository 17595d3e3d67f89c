/*
 * indexer/links/kin.c - which patch is a new version of which
 *
 * Each post looks back for its earlier self. The posts that are joined so, in
 * any number of steps, are each other's kin.
 */
#include "common/parallel.h"
#include "indexer/links/finder.h"
#include "indexer/links/keys.h"
#include "indexer/links/stages.h"
#include "indexer/progress.h"

typedef struct {
	Post *const *all; /* in order; the finder numbers them so */
	const Finder *finder;
	const Ids *seekers; /* sorted */
	guint32 *found;	    /* the earlier self of each of "all" that seeks */
} Search;

/* How much "later" looks like a new version of "earlier"; 0 if it is none. */
static double
kinship(const Post *later, const Post *earlier)
{
	if (earlier->posting->sent > later->posting->sent ||
	    earlier->posting == later->posting ||
	    later->sent - earlier->sent > REVIVED_WITHIN)
		return 0;

	Overlap overlap = prints_overlap(&later->sketch, &earlier->sketch);
	double likeness = likeness_of(overlap.of_one, overlap.of_other);
	gboolean same_title = later->title && later->title == earlier->title;
	gboolean same_author = later->author == earlier->author;
	gboolean same_thread = later->thread == earlier->thread;
	gboolean is_soon = later->sent - earlier->sent <= REWRITTEN_WITHIN;
	gboolean is_slight = overlap.weight < 3 * LINE_WEIGHT;
	gboolean is_kin;

	if (same_title)
		is_kin = likeness >= 0.25 ||
			 (same_author && is_soon &&
			  posting_has_higher_label(later->posting,
						   earlier->posting));
	else if (same_thread)
		is_kin = overlap.files > 0 &&
			 likeness >= (same_author ? 0.25 : 0.5);
	else if (same_author)
		is_kin = overlap.files > 0 &&
			 likeness >= (is_soon && !is_slight ? 0.5 : 0.7) &&
			 (is_soon || !is_slight);
	else
		is_kin = overlap.files > 0 && likeness >= 0.8 && !is_slight;
	return is_kin ? 0.01 + likeness + (same_title ? 0.5 : 0) : 0;
}

static gboolean
find_previous(gsize index, G_GNUC_UNUSED guint worker, gpointer data,
	      G_GNUC_UNUSED GError **error)
{
	const Search *search = data;
	const Post *post = search->all[index], *previous = NULL;

	if (!ids_contain(search->seekers, post->patch))
		return TRUE;

	g_autoptr(Ids) keys = ids_new();
	g_autoptr(Ids) earlier = ids_new();
	double best = 0;

	post_kin_keys(post, keys);
	for (guint i = 0; i < keys->len; i++) {
		FinderRange range = finder_find(
			search->finder, ids_data(keys)[i], 0, (guint32)index);

		for (int left = LATEST_WITH_KEY;
		     left > 0 && range.end > range.first; left--)
			ids_add(earlier, (--range.end)->number);
	}
	ids_sort(earlier);

	/* The latest version counts, though an older one may be more alike. */
	for (guint i = 0; i < earlier->len; i++) {
		const Post *other = search->all[ids_data(earlier)[i]];
		double score = kinship(post, other);
		gboolean is_newer =
			!previous || previous->posting != other->posting;

		if (score > (is_newer ? best / 2 : best))
			previous = other;
		best = MAX(best, score);
	}
	search->found[index] = previous ? previous->patch : 0;
	progress_advance(1);
	return TRUE;
}

static Finder *
index_keys(const GPtrArray *all)
{
	Finder *finder = finder_new();
	g_autoptr(Ids) keys = ids_new();

	for (guint i = 0; i < all->len; i++) {
		post_kin_keys(all->pdata[i], g_array_set_size(keys, 0));
		for (guint k = 0; k < keys->len; k++)
			finder_add(finder, ids_data(keys)[k], i);
	}
	finder_seal(finder);
	return finder;
}

gboolean
kin_find(Posts *posts, const Ids *seekers, const Ids *changed, Ids *unsettled,
	 GError **error)
{
	g_autoptr(Ids) wanted = g_array_copy((Ids *)seekers);

	progress_start("finding earlier versions", seekers->len);
	if (!keys_find_earlier(posts, seekers, KEY_KIN, wanted, error) ||
	    !posts_load(posts, wanted, WITH_SKETCHES, error))
		return FALSE;

	g_autoptr(GPtrArray) all = posts_in_order(posts);
	g_autoptr(Finder) finder = index_keys(all);
	g_autofree guint32 *found = g_new0(guint32, all->len + 1);
	Search search = { (Post *const *)all->pdata, finder, seekers, found };

	parallel_for(all->len, find_previous, &search, NULL);
	for (guint i = 0; i < all->len; i++) {
		Post *post = all->pdata[i];

		if (!ids_contain(seekers, post->patch))
			continue;
		if (post->previous != found[i] ||
		    ids_contain(changed, found[i]))
			ids_add(unsettled, post->patch);
		post->previous = found[i];
	}
	return TRUE;
}

gboolean
kin_add(Db *db, Ids *patches, GError **error)
{
	static const char sql[] =
		"WITH RECURSIVE kin(patch) AS ("
		"  SELECT unnest($1)"
		"  UNION"
		"  SELECT near.patch FROM kin, LATERAL ("
		"    SELECT previous_patch_id FROM series_members WHERE patch_id = kin.patch"
		"    UNION ALL"
		"    SELECT patch_id FROM series_members WHERE previous_patch_id = kin.patch"
		"  ) near(patch) WHERE near.patch IS NOT NULL)"
		" SELECT patch FROM kin";

	if (patches->len > 0 &&
	    !ids_query(patches, db, sql, DB_PARAMS(ids_param(patches)), error))
		return FALSE;
	ids_sort(patches);
	return TRUE;
}

gboolean
kin_load(Posts *posts, Ids *patches, GError **error)
{
	if (!kin_add(posts->db, patches, error) ||
	    !posts_load(posts, patches, WITHOUT_SKETCHES, error))
		return FALSE;

	g_autoptr(GPtrArray) kin = g_ptr_array_new();

	for (guint i = 0; i < patches->len; i++)
		g_ptr_array_add(kin, posts_find(posts, ids_data(patches)[i]));
	posts_sort(kin);
	for (guint i = 0; i < kin->len; i++) {
		Post *post = kin->pdata[i];
		const Post *previous = posts_find(posts, post->previous);

		post->first = previous ? previous->first : post;
		if (previous) {
			post->next_kin = post->first->next_kin;
			post->first->next_kin = post;
		}
	}
	return TRUE;
}
