/*
 * indexer/links/series.c - which posting is a new version of which
 *
 * Each patch looks back for its earlier self, and each posting then follows the
 * one earlier posting that most of its parts point to. A patch that is carried
 * from one series into another therefore does not join the two.
 */
#include "common/parallel.h"
#include "indexer/links/finder.h"
#include "indexer/links/replace.h"
#include "indexer/links/stages.h"

/* A post is found by this many of its lines, and looks at the latest few. */
#define KEY_LINES 16
#define LATEST 12

#define REVIVED_WITHIN DAYS(3 * 365)
#define REWRITTEN_WITHIN DAYS(120)

typedef struct {
	Posts *posts;
	Finder *finder;
} Search;

static guint32
thread_key(const Post *post)
{
	return post->thread * 0x9e3779b1U;
}

static void
add_keys(Ids *keys, const Post *post)
{
	const HashSet *lines = &post->sketch.lines;

	for (guint32 i = 0; i < lines->count && keys->len < KEY_LINES; i++)
		if (hash_weight(lines->hashes[i]) > 1)
			ids_add(keys, lines->hashes[i]);
	if (post->title)
		ids_add(keys, post->title);
	ids_add(keys, thread_key(post));
}

/* An unlabelled posting is the first. */
static gboolean
has_higher_label(const Posting *later, const Posting *earlier)
{
	return later->label &&
	       strverscmp(later->label, earlier->label ? earlier->label : "1") >
		       0;
}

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
			  has_higher_label(later->posting, earlier->posting));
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
	Post *all = search->posts->all, *post = &all[index];
	g_autoptr(Ids) keys = ids_new();
	g_autoptr(Ids) earlier = ids_new();
	double best = 0;

	add_keys(keys, post);
	for (guint i = 0; i < keys->len; i++) {
		FinderRange range = finder_find(
			search->finder, ids_data(keys)[i], 0, (guint32)index);

		for (int left = LATEST; left > 0 && range.end > range.first;
		     left--)
			ids_add(earlier, (--range.end)->number);
	}
	ids_sort(earlier);

	/* The latest version counts, though an older one may be more alike. */
	for (guint i = 0; i < earlier->len; i++) {
		Post *other = &all[ids_data(earlier)[i]];
		double score = kinship(post, other);
		gboolean is_newer = !post->previous ||
				    post->previous->posting != other->posting;

		if (score > (is_newer ? best / 2 : best))
			post->previous = other;
		best = MAX(best, score);
	}
	return TRUE;
}

static void
find_kin(Posts *posts)
{
	g_autoptr(Finder) finder = finder_new();
	g_autoptr(Ids) keys = ids_new();
	Search search = { posts, finder };

	for (guint i = 0; i < posts->count; i++) {
		add_keys(g_array_set_size(keys, 0), &posts->all[i]);
		for (guint k = 0; k < keys->len; k++)
			finder_add(finder, ids_data(keys)[k], i);
	}
	finder_seal(finder);
	parallel_for(posts->count, find_previous, &search, NULL);

	for (Post *post = posts->all; post < posts->all + posts->count;
	     post++) {
		post->first = post->previous ? post->previous->first : post;
		if (post->previous) {
			post->next_kin = post->first->next_kin;
			post->first->next_kin = post;
		}
	}
}

static guint
parts_from(const Posting *later, const Posting *earlier)
{
	guint count = 0;

	for (guint i = 0; i < later->posts->len; i++) {
		const Post *post = later->posts->pdata[i];

		count += post->previous && post->previous->posting == earlier;
	}
	return count;
}

static Posting *
predecessor_by_parts(const Posting *posting)
{
	Posting *best = NULL;
	guint most = 0;

	for (guint i = 0; i < posting->posts->len; i++) {
		const Post *post = posting->posts->pdata[i];
		Posting *other =
			post->previous ? post->previous->posting : NULL;
		guint count = other && other != best && other->first ?
				      parts_from(posting, other) :
				      0;

		if (count > most) {
			best = other;
			most = count;
		}
	}
	if (best && 3 * most < posting->posts->len &&
	    !has_higher_label(posting, best))
		return NULL;
	return best;
}

/* Files the posting under a key of its sender's, and returns the last one. */
static Posting *
exchange(GHashTable *latest, Posting *posting, char kind, guint32 value)
{
	char *key = g_strdup_printf("%c %u %u", kind, posting->author, value);
	Posting *before = g_hash_table_lookup(latest, key);

	g_hash_table_insert(latest, key, posting);
	return before && posting->sent - before->sent <= REVIVED_WITHIN ?
		       before :
		       NULL;
}

static Posting *
predecessor(Posting *posting, GHashTable *latest)
{
	const Post *head = posting->posts->pdata[0];
	guint32 title = posting->cover ? posting->cover_title : head->title;
	Posting *by_parts = predecessor_by_parts(posting);
	Posting *by_title =
		title ? exchange(latest, posting, 's', title) : NULL;
	Posting *by_thread = exchange(latest, posting, 't', posting->thread);

	if (by_title && has_higher_label(posting, by_title) &&
	    (parts_from(posting, by_title) > 0 ||
	     (!by_parts && posting->sent - by_title->sent <= REWRITTEN_WITHIN)))
		return by_title;
	if (by_parts)
		return by_parts;
	return by_thread && has_higher_label(posting, by_thread) ? by_thread :
								   NULL;
}

static void
supersede(Post *post, gint64 time)
{
	/* Variants for several branches are sent at once, and all stand. */
	if (time > post->sent && (!post->superseded || time < post->superseded))
		post->superseded = time;
}

/* Whether it stands for all of the earlier one, even for parts it drops. */
static gboolean
replaces(const Posting *later, const Posting *earlier)
{
	if (later->posts->len < later->total)
		return FALSE;
	/* Another sender has taken it over if they keep its cover's title. */
	if (later->author != earlier->author)
		return later->cover_title &&
		       later->cover_title == earlier->cover_title &&
		       has_higher_label(later, earlier);
	return has_higher_label(later, earlier) ||
	       2 * parts_from(later, earlier) > earlier->posts->len;
}

/* The one just before it may have been cut short, and so replaced nothing. */
static void
supersede_earlier(const Posting *posting)
{
	for (const Posting *earlier = posting->previous;
	     earlier && replaces(posting, earlier); earlier = earlier->previous)
		for (guint i = 0; i < earlier->posts->len; i++)
			supersede(earlier->posts->pdata[i], posting->sent);
}

static void
tie_postings(Posts *posts)
{
	g_autoptr(GHashTable) latest =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < posts->postings->len; i++) {
		Posting *posting = posts->postings->pdata[i];
		Posting *earlier = predecessor(posting, latest);

		posting->first = earlier ? earlier->first : posting;
		posting->version = ++posting->first->versions;
		posting->previous = earlier;
		supersede_earlier(posting);
	}
	for (guint i = 0; i < posts->count; i++)
		if (posts->all[i].previous)
			supersede(posts->all[i].previous, posts->all[i].sent);
}

static const Post *
head_of(const Posting *posting)
{
	return posting->posts->pdata[0];
}

static void
add_rows(const Posting *posting, Copy *postings, Copy *members)
{
	const Post *head = head_of(posting);

	copy_add(postings, DB_PARAMS(copy_int4(head->patch),
				     copy_int4(head_of(posting->first)->patch),
				     copy_int4(posting->version),
				     copy_int4(posting->cover ? posting->cover :
								head->message),
				     copy_int4(posting->posts->len),
				     db_text(posting->label)));
	for (guint i = 0; i < posting->posts->len; i++) {
		const Post *post = posting->posts->pdata[i];
		guint32 previous = post->previous ? post->previous->patch : 0;

		copy_add(members,
			 DB_PARAMS(copy_int4(post->patch),
				   copy_int4(post->message),
				   copy_int4(head->patch), copy_int4(i + 1),
				   db_optional(previous != 0,
					       copy_int4(previous)),
				   db_optional(post->superseded != 0,
					       db_time(post->superseded))));
	}
}

gboolean
series_tie(Db *db, Posts *posts, GError **error)
{
	g_autoptr(Copy) postings = copy_new(COPY_FRESH("series_postings"));
	g_autoptr(Copy) members = copy_new(COPY_FRESH("series_members"));

	find_kin(posts);
	tie_postings(posts);
	for (guint i = 0; i < posts->postings->len; i++)
		add_rows(posts->postings->pdata[i], postings, members);
	return REPLACE_ROWS(db, postings, "series_postings", "id", error) &&
	       REPLACE_ROWS(db, members, "series_members", "patch_id", error);
}
