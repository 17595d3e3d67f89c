/*
 * indexer/links/series.c - which posting is a new version of which
 *
 * Each posting follows the one earlier posting that most of its parts came
 * from. A patch that is carried from one series into another therefore does not
 * join the two.
 */
#include "indexer/links/keys.h"
#include "indexer/links/stages.h"
#include "indexer/progress.h"

typedef struct {
	Posts *posts;
	const Ids
		*unsettled; /* sorted; it has all parts of a posting or none */
	GHashTable *latest; /* the last posting so far of each posting_key() */
} Tying;

static Posting *
origin_of(const Posts *posts, const Post *post)
{
	const Post *previous = posts_find(posts, post->previous);

	return previous ? previous->posting : NULL;
}

static guint
parts_from(const Posts *posts, const Posting *later, const Posting *earlier)
{
	guint count = 0;

	for (guint i = 0; i < later->parts; i++)
		count += origin_of(posts, later->posts->pdata[i]) == earlier;
	return count;
}

static Posting *
predecessor_by_parts(const Posts *posts, const Posting *posting)
{
	Posting *best = NULL;
	guint most = 0;

	for (guint i = 0; i < posting->parts; i++) {
		Posting *other = origin_of(posts, posting->posts->pdata[i]);
		guint count = other && other != best && other->first ?
				      parts_from(posts, posting, other) :
				      0;

		if (count > most) {
			best = other;
			most = count;
		}
	}
	if (best && 3 * most < posting->parts &&
	    !posting_has_higher_label(posting, best))
		return NULL;
	return best;
}

/* Files the posting under one of its keys, and returns the last one there. */
static Posting *
exchange(Tying *tying, Posting *posting, PostingKey by)
{
	gint64 key = posting_key(posting, by);
	Posting *before = g_hash_table_lookup(tying->latest, &key);

	if (key)
		g_hash_table_insert(tying->latest, g_memdup2(&key, sizeof(key)),
				    posting);
	return before && posting->sent - before->sent <= REVIVED_WITHIN ?
		       before :
		       NULL;
}

static Posting *
predecessor(Tying *tying, Posting *posting)
{
	const Posts *posts = tying->posts;
	Posting *by_title = exchange(tying, posting, BY_TITLE);
	Posting *by_thread = exchange(tying, posting, BY_THREAD);

	if (!ids_contain(tying->unsettled, posting->id))
		return posts_find_posting(posts, posting->previous);

	Posting *by_parts = predecessor_by_parts(posts, posting);

	if (by_title && posting_has_higher_label(posting, by_title) &&
	    (parts_from(posts, posting, by_title) > 0 ||
	     (!by_parts && posting->sent - by_title->sent <= REWRITTEN_WITHIN)))
		return by_title;
	if (by_parts)
		return by_parts;
	return by_thread && posting_has_higher_label(posting, by_thread) ?
		       by_thread :
		       NULL;
}

static void
supersede(Post *post, gint64 time)
{
	/* Variants for several branches are sent at once, and all stand. */
	if (time > post->sent && (!post->superseded || time < post->superseded))
		post->superseded = time;
}

static guint32
author_of(const Posting *posting)
{
	return ((const Post *)posting->posts->pdata[0])->author;
}

/* Whether it stands for all of the earlier one, even for parts it drops. */
static gboolean
replaces(const Posts *posts, const Posting *later, const Posting *earlier)
{
	if (later->parts < later->total)
		return FALSE;
	/* Another sender has taken it over if they keep its cover's title. */
	if (author_of(later) != author_of(earlier))
		return later->cover_title &&
		       later->cover_title == earlier->cover_title &&
		       posting_has_higher_label(later, earlier);
	return posting_has_higher_label(later, earlier) ||
	       2 * parts_from(posts, later, earlier) > earlier->parts;
}

/* The one just before it may have been cut short, and so replaced nothing. */
static void
supersede_earlier(const Posts *posts, const Posting *posting)
{
	for (const Posting *earlier =
		     posts_find_posting(posts, posting->previous);
	     earlier && replaces(posts, posting, earlier);
	     earlier = posts_find_posting(posts, earlier->previous))
		for (guint i = 0; i < earlier->parts; i++)
			supersede(earlier->posts->pdata[i], posting->sent);
}

/* Ties the postings of "patches" anew, and returns them in order. */
static GPtrArray *
tie_postings(Posts *posts, const Ids *patches, const Ids *unsettled)
{
	g_autoptr(GHashTable) latest = g_hash_table_new_full(
		g_int64_hash, g_int64_equal, g_free, NULL);
	g_autoptr(GPtrArray) all = posts_in_order(posts);
	GPtrArray *tied = g_ptr_array_new();
	Tying tying = { posts, unsettled, latest };

	for (guint i = 0; i < all->len; i++) {
		Post *post = all->pdata[i];
		Posting *posting = post->posting;

		if (!ids_contain(patches, post->patch))
			continue;
		post->superseded = 0;
		if (posting->first)
			continue;

		Posting *earlier = predecessor(&tying, posting);

		posting->previous = earlier ? earlier->id : 0;
		posting->first = earlier ? earlier->first : posting;
		posting->version = ++posting->first->versions;
		g_ptr_array_add(tied, posting);
	}
	for (guint i = 0; i < tied->len; i++)
		supersede_earlier(posts, tied->pdata[i]);
	for (guint i = 0; i < all->len; i++) {
		const Post *post = all->pdata[i];

		if (ids_contain(patches, post->previous))
			supersede(posts_find(posts, post->previous),
				  post->sent);
	}
	return tied;
}

/* Adds to a list what a statement finds for it, and loads all of those. */
static gboolean
extend(Posts *posts, Ids *patches, const char *sql, GError **error)
{
	if (!ids_query(patches, posts->db, sql, DB_PARAMS(ids_param(patches)),
		       error))
		return FALSE;
	ids_sort(patches);
	return posts_load(posts, patches, WITHOUT_SKETCHES, error);
}

/*
 * Completes "unsettled" to whole postings. Then fills "patches" with every
 * series that those may leave or join, or whose patches they may supersede. The
 * tables still show the ties from before the change.
 */
static gboolean
load_series(Posts *posts, Ids *unsettled, Ids *patches, GError **error)
{
	static const char postings_sql[] =
		"SELECT patch_id FROM series_members WHERE version_id = ANY (ARRAY("
		"  SELECT version_id FROM series_members WHERE patch_id = ANY ($1)))";
	static const char former_sql[] =
		"SELECT previous_patch_id FROM series_members"
		" WHERE patch_id = ANY ($1) AND previous_patch_id IS NOT NULL";
	static const char series_sql[] =
		"SELECT patch_id FROM series_members WHERE version_id = ANY (ARRAY("
		"  SELECT id FROM series_postings WHERE series_id = ANY (ARRAY("
		"    SELECT series_id FROM series_postings WHERE id = ANY (ARRAY("
		"      SELECT version_id FROM series_members WHERE patch_id = ANY ($1)))))))";
	static const char later_sql[] =
		"SELECT patch_id FROM series_members WHERE previous_patch_id = ANY ($1)";

	if (!extend(posts, unsettled, postings_sql, error))
		return FALSE;
	for (guint i = 0; i < unsettled->len; i++) {
		const Post *post = posts_find(posts, ids_data(unsettled)[i]);

		ids_add(patches, ids_data(unsettled)[i]);
		if (post && post->previous)
			ids_add(patches, post->previous);
	}
	if (!ids_query(patches, posts->db, former_sql,
		       DB_PARAMS(ids_param(unsettled)), error) ||
	    !keys_find_earlier(posts, unsettled, KEY_POSTING, patches, error) ||
	    !extend(posts, patches, series_sql, error))
		return FALSE;

	/* A patch of another series may supersede one of these. */
	g_autoptr(Ids) later = g_array_copy(patches);

	return extend(posts, later, later_sql, error);
}

static DbParam
optional_id(guint32 id)
{
	return db_optional(id != 0, copy_int4(id));
}

static void
add_rows(const Posting *posting, Copy *postings, Copy *members)
{
	const Post *head = posting->posts->pdata[0];

	copy_add(postings,
		 DB_PARAMS(copy_int4(posting->id),
			   copy_int4(posting->first->id),
			   copy_int4(posting->version),
			   copy_int4(posting->cover ? posting->cover :
						      head->message),
			   copy_int4(posting->parts), db_text(posting->label),
			   optional_id(posting->previous),
			   copy_int4(posting->total),
			   db_optional(posting->cover != 0,
				       db_int(posting->cover_title)),
			   db_time(posting->sent)));
	for (guint i = 0; i < posting->parts; i++) {
		const Post *post = posting->posts->pdata[i];

		copy_add(members,
			 DB_PARAMS(copy_int4(post->patch),
				   copy_int4(post->message),
				   copy_int4(posting->id), copy_int4(i + 1),
				   optional_id(post->previous),
				   db_optional(post->superseded != 0,
					       db_time(post->superseded))));
	}
}

static gboolean
save(Db *db, const Ids *patches, const GPtrArray *tied, GError **error)
{
	static const char erase_sql[] =
		"WITH members AS (DELETE FROM series_members WHERE patch_id = ANY ($1))"
		" DELETE FROM series_postings WHERE id = ANY ($1)";
	g_autoptr(Copy) postings =
		copy_new("COPY series_postings FROM STDIN (FORMAT binary)");
	g_autoptr(Copy) members =
		copy_new("COPY series_members FROM STDIN (FORMAT binary)");

	if (!db_exec(db, erase_sql, DB_PARAMS(ids_param(patches)), error))
		return FALSE;
	for (guint i = 0; i < tied->len; i++) {
		const Posting *posting = tied->pdata[i];

		add_rows(posting, postings, members);
		if (!copy_flush_if_full(postings, db, error) ||
		    !copy_flush_if_full(members, db, error))
			return FALSE;
		progress_advance(posting->parts);
	}
	return copy_flush(postings, db, error) &&
	       copy_flush(members, db, error);
}

/*
 * The posts that follow a changed one, where it was and where it is now, may
 * look back to it or past it.
 */
static gboolean
add_later(const Posts *posts, const Ids *changed, Ids *seekers, Ids *unsettled,
	  GError **error)
{
	return keys_find_later(posts, changed, KEY_KIN, seekers, error) &&
	       keys_find_later(posts, changed, KEY_POSTING, unsettled, error);
}

gboolean
series_tie(Posts *posts, const Ids *changed, Ids *patches, GError **error)
{
	g_autoptr(Ids) seekers = g_array_copy((Ids *)changed);
	g_autoptr(Ids) unsettled = g_array_copy((Ids *)changed);

	if (changed->len == 0)
		return TRUE;
	if (!add_later(posts, changed, seekers, unsettled, error) ||
	    !keys_replace(posts, changed, error) ||
	    !add_later(posts, changed, seekers, unsettled, error))
		return FALSE;
	ids_sort(seekers);
	if (!kin_find(posts, seekers, changed, unsettled, error))
		return FALSE;
	ids_sort(unsettled);
	if (posts->is_complete)
		g_array_append_vals(patches, changed->data, changed->len);
	else if (!load_series(posts, unsettled, patches, error))
		return FALSE;

	progress_start("tying series together", patches->len);

	g_autoptr(GPtrArray) tied = tie_postings(posts, patches, unsettled);

	return save(posts->db, patches, tied, error);
}
