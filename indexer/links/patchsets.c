/*
 * indexer/links/patchsets.c - which patches were sent together
 */
#include <xxhash.h>

#include "indexer/links/stages.h"
#include "indexer/progress.h"

/* How far apart the parts of a set may be, within a thread and without one. */
#define THREADED_GAP DAYS(2)
#define UNTHREADED_GAP ((gint64)30 * 60)

/*
 * A part that answers no message joins the set that its sender has just begun
 * in another thread. Such threads must be grouped together, and so must those
 * that shared a set before the change.
 */
static const char neighbours_sql[] =
	"WITH RECURSIVE scope(thread) AS ("
	"  SELECT unnest($1)"
	"  UNION"
	"  SELECT neighbour.thread_id FROM scope, LATERAL ("
	"    SELECT (SELECT thread_id FROM posts WHERE patch_id = part.patch_id)"
	"      FROM series_members part WHERE version_id = ANY (ARRAY("
	"        SELECT version_id FROM series_members WHERE patch_id = ANY (ARRAY("
	"          SELECT patch_id FROM posts WHERE thread_id = scope.thread AND total > 1))))"
	"    UNION"
	"    SELECT m.thread_id"
	"      FROM (SELECT author_id, total, is_root, unnest(range_agg(tstzrange("
	"                   sent_at - gap, sent_at + gap, '[]'))) AS near"
	"              FROM (SELECT author_id, subject_total, sent_at, parent_message_id IS NULL"
	"                      FROM messages WHERE thread_id = scope.thread AND has_patch"
	"                    UNION ALL"
	"                    SELECT author_id, total, sent_at, false"
	"                      FROM posts WHERE thread_id = scope.thread"
	"                   ) part(author_id, total, sent_at, is_root),"
	"                   make_interval(secs => $2) gap"
	"             WHERE total > 1 GROUP BY 1, 2, 3) sent,"
	"           LATERAL (SELECT thread_id FROM messages"
	"             WHERE author_id = sent.author_id"
	"               AND sent_at BETWEEN lower(near) AND upper(near)"
	"               AND subject_total = sent.total AND has_patch"
	"               AND (sent.is_root OR parent_message_id IS NULL) OFFSET 0) m"
	"  ) neighbour)"
	" SELECT thread FROM scope ORDER BY 1";

typedef struct {
	GPtrArray *patchsets;

	/* The latest set of each sender and size, also for each thread. */
	GHashTable *open;
} Grouping;

static Patchset *
begin_patchset(Grouping *grouping, const Post *post, guint total,
	       const char *label)
{
	Patchset *patchset = patchset_new(post, total, label);

	g_ptr_array_add(grouping->patchsets, patchset);
	return patchset;
}

static gboolean
has_room_for(const Patchset *patchset, const Post *post, gint64 gap)
{
	if (!patchset)
		return FALSE;

	const Post *last = patchset->posts->pdata[patchset->posts->len - 1];

	for (guint i = 0; i < patchset->posts->len; i++)
		if (((const Post *)patchset->posts->pdata[i])->number ==
		    post->number)
			return FALSE;
	return post->sent - last->sent <= gap;
}

static Patchset *
numbered_patchset(Grouping *grouping, const Post *post)
{
	char *anywhere = g_strdup_printf("%u %u", post->author, post->total);
	char *threaded = g_strdup_printf("%s %u", anywhere, post->thread);
	Patchset *patchset = g_hash_table_lookup(grouping->open, threaded);
	gint64 gap = THREADED_GAP;

	if (!patchset && post->is_root) {
		patchset = g_hash_table_lookup(grouping->open, anywhere);
		gap = UNTHREADED_GAP;
	}
	/* Senders forget the version on some of the parts. */
	if (!has_room_for(patchset, post, gap) ||
	    (post->label && patchset->label &&
	     !g_str_equal(post->label, patchset->label)))
		patchset = begin_patchset(grouping, post, post->total,
					  post->label);
	g_hash_table_insert(grouping->open, anywhere, patchset);
	g_hash_table_insert(grouping->open, threaded, patchset);
	return patchset;
}

/* Whether two patches of one message are the same change for two branches. */
static gboolean
are_variants(const Post *post, const Post *other)
{
	Overlap overlap = fingerprints_overlap(&post->sketch, &other->sketch);

	return overlap.files > 0 &&
	       (post->is_numbered ? post->number == other->number :
				    overlap_similarity(overlap) >= 0.5);
}

/*
 * A message may have the same patch once for each branch, each a patchset.
 * "siblings" are the message's patches before this one.
 */
static Patchset *
variant_for(Grouping *grouping, const Post *post, Post *const *siblings,
	    guint count)
{
	for (guint sibling = 0; sibling < count; sibling++) {
		const GPtrArray *parts = siblings[sibling]->patchset->posts;
		gboolean has_variant = FALSE;

		for (guint i = 0; i < parts->len && !has_variant; i++)
			has_variant = are_variants(post, parts->pdata[i]);
		if (!has_variant)
			return siblings[sibling]->patchset;
	}
	return begin_patchset(grouping, post, siblings[0]->patchset->total,
			      siblings[0]->patchset->label);
}

/* Returns the patchsets, which "posts" owns. */
static GPtrArray *
group(Posts *posts, const GPtrArray *in_order)
{
	g_autoptr(GHashTable) open =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Grouping grouping = { g_ptr_array_new(), open };
	Post *const *all = (Post *const *)in_order->pdata;

	for (guint i = 0, first = 0; i < in_order->len; i++) {
		Post *post = all[i];

		if (all[first]->message != post->message)
			first = i;
		if (first < i)
			post->patchset = variant_for(&grouping, post,
						     all + first, i - first);
		else if (post->total > 1)
			post->patchset = numbered_patchset(&grouping, post);
		else
			post->patchset = begin_patchset(
				&grouping, post, post->total, post->label);
		g_ptr_array_add(post->patchset->posts, post);
	}
	for (guint i = 0; i < grouping.patchsets->len; i++)
		posts_add_patchset(posts, grouping.patchsets->pdata[i]);
	return grouping.patchsets;
}

/* A cover letter is the part 0 that a patch answers. */
static gboolean
read_covers(Posts *posts, const Ids *threads, GError **error)
{
	static const char sql[] =
		"SELECT p.id, c.id, c.subject_key, c.subject_version"
		"  FROM messages c JOIN messages m ON m.parent_message_id = c.message_id"
		"  JOIN patches p ON p.message_id = m.id"
		" WHERE c.thread_id = ANY ($1) AND m.thread_id + 0 = c.thread_id"
		"   AND c.subject_part = 0 AND NOT c.is_reply AND NOT m.is_reply"
		"   AND m.author_id + 0 = c.author_id"
		"   AND m.sent_at < c.sent_at + interval '2 hours'"
		" ORDER BY c.sent_at, c.message_id";
	g_autoptr(PGresult) rows =
		db_query(posts->db, sql, DB_PARAMS(ids_param(threads)), error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		Patchset *patchset =
			posts_find(posts, (guint32)db_get_int(rows, row, 0))
				->patchset;

		patchset->cover = (guint32)db_get_int(rows, row, 1);
		patchset->cover_title = title_hash(db_get_text(rows, row, 2));
		if (!patchset->label && db_get_text(rows, row, 3))
			patchset->label = g_string_chunk_insert(
				posts->texts, db_get_text(rows, row, 3));
	}
	return rows != NULL;
}

static guint64
hash_text(guint64 hash, const char *text)
{
	return XXH3_64bits_withSeed(text, text ? strlen(text) + 1 : 0, hash);
}

static guint64
hash_set(guint64 hash, const HashSet *set)
{
	return XXH3_64bits_withSeed(set->hashes, set->count * sizeof(guint32),
				    hash);
}

static guint64
hash_post(guint64 hash, const Post *post)
{
	const guint64 facts[] = {
		post->patch,	     post->message,	  post->thread,
		post->author,	     (guint64)post->sent, post->subject_part,
		post->ord,	     post->title,	  post->total,
		post->is_reply != 0, post->sketch.exact,  post->ours != 0,
	};

	hash = XXH3_64bits_withSeed(facts, sizeof(facts), hash);
	hash = hash_set(hash, &post->sketch.lines);
	hash = hash_set(hash, &post->sketch.words);
	return hash_set(hash, &post->sketch.files);
}

/* It must cover all that a later step reads of the patchset and its posts. */
static gint64
digest_of(const Patchset *patchset)
{
	const guint32 facts[] = { patchset->total, patchset->cover,
				  patchset->cover_title };
	guint64 hash =
		hash_text(XXH3_64bits(facts, sizeof(facts)), patchset->label);

	for (guint i = 0; i < patchset->posts->len; i++)
		hash = hash_post(hash, patchset->posts->pdata[i]);
	return (gint64)hash;
}

/*
 * Drops the patchsets that are as the last run saw them, and adds the patches
 * that are gone to "changed".
 */
static gboolean
drop_unchanged(Posts *posts, const Ids *threads, Ids *changed, GError **error)
{
	static const char sql[] =
		"SELECT patch_id, digest FROM posts WHERE thread_id = ANY ($1)";
	g_autoptr(PGresult) rows =
		db_query(posts->db, sql, DB_PARAMS(ids_param(threads)), error);
	g_autoptr(GPtrArray) unchanged = g_ptr_array_new();

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		guint32 patch = (guint32)db_get_int(rows, row, 0);
		const Post *post = posts_find(posts, patch);

		if (!post)
			ids_add(changed, patch);
		else if (post->patchset->id == patch &&
			 post->patchset->digest == db_get_int(rows, row, 1))
			g_ptr_array_add(unchanged, post->patchset);
	}
	for (guint i = 0; i < unchanged->len; i++)
		posts_drop_patchset(posts, unchanged->pdata[i]);
	return rows != NULL;
}

gboolean
patchsets_regroup(Posts *posts, Ids *threads, Ids *changed, GError **error)
{
	progress_start("grouping the patches of threads", threads->len);
	if (!posts->is_complete &&
	    !ids_query(threads, posts->db, neighbours_sql,
		       DB_PARAMS(ids_param(threads), db_int(UNTHREADED_GAP)),
		       error))
		return FALSE;
	ids_sort(threads);

	g_autoptr(GPtrArray) read = posts_read_threads(posts, threads, error);
	g_autoptr(GPtrArray) patchsets = read ? group(posts, read) : NULL;

	if (!read || (read->len > 0 && !read_covers(posts, threads, error)) ||
	    !ownership_decide(posts->db, read, error))
		return FALSE;
	for (guint i = 0; i < patchsets->len; i++) {
		Patchset *patchset = patchsets->pdata[i];

		patchset->digest = digest_of(patchset);
	}
	if (posts->is_complete ?
		    !ids_query(changed, posts->db,
			       "SELECT patch_id FROM series_members", NULL,
			       error) :
		    !drop_unchanged(posts, threads, changed, error))
		return FALSE;

	g_autoptr(GPtrArray) kept = posts_in_order(posts);

	for (guint i = 0; i < kept->len; i++)
		ids_add(changed, ((const Post *)kept->pdata[i])->patch);
	ids_sort(changed);
	return TRUE;
}
