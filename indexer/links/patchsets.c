/*
 * indexer/links/patchsets.c - groups threads anew, and finds what differs
 */
#include <xxhash.h>

#include "indexer/links/grouping.h"
#include "indexer/progress.h"

/*
 * A part that answers no message joins the set that its sender has just begun
 * in another thread, and finds its cover letter likewise. Such threads must be
 * grouped together, and so must those that shared a set before the change.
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
	"    SELECT (SELECT thread_id FROM posts WHERE patch_id = v.id)"
	"      FROM series_postings v WHERE cover_thread = scope.thread"
	"    UNION"
	"    SELECT m.thread_id"
	"      FROM (SELECT author_id, total, is_root, unnest(range_agg(tstzrange("
	"                   sent_at - gap, sent_at + gap, '[]'))) AS near"
	"              FROM (SELECT author_id, subject_total, sent_at, parent_message_id IS NULL"
	"                      FROM messages WHERE thread_id = scope.thread"
	"                       AND (has_patch OR subject_part = 0 AND NOT is_reply)"
	"                    UNION ALL"
	"                    SELECT author_id, total, sent_at, false"
	"                      FROM posts WHERE thread_id = scope.thread"
	"                   ) part(author_id, total, sent_at, is_root),"
	"                   make_interval(secs => $2) gap"
	"             WHERE total > 1 GROUP BY 1, 2, 3) sent,"
	"           LATERAL (SELECT thread_id FROM messages"
	"             WHERE author_id = sent.author_id"
	"               AND sent_at BETWEEN lower(near) AND upper(near)"
	"               AND subject_total = sent.total"
	"               AND (has_patch OR subject_part = 0 AND NOT is_reply)"
	"               AND (sent.is_root OR parent_message_id IS NULL) OFFSET 0) m"
	"  ) neighbour)"
	" SELECT thread FROM scope ORDER BY 1";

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
hash_array(guint64 hash, GArray *array)
{
	return XXH3_64bits_withSeed(
		array->data,
		(gsize)array->len * g_array_get_element_size(array), hash);
}

static guint64
hash_post(guint64 hash, const Post *post)
{
	const guint64 facts[] = {
		post->patch,
		post->message,
		post->thread,
		post->author,
		(guint64)post->sent,
		post->subject_part,
		post->ord,
		post->title,
		post->total,
		post->is_reply != 0,
		post->sketch.exact,
		post->ours != 0,
		post->is_inline != 0,
		post->subject,
		post->backport,
	};

	hash = XXH3_64bits_withSeed(facts, sizeof(facts), hash);
	hash = hash_array(hash, post->paths);
	hash = hash_set(hash, &post->sketch.lines);
	hash = hash_set(hash, &post->sketch.words);
	return hash_set(hash, &post->sketch.files);
}

/* It must cover all that a later step reads of the patchset and its posts. */
static gint64
digest_of(const Patchset *patchset)
{
	const guint32 facts[] = { patchset->total,
				  patchset->cover,
				  patchset->cover_title,
				  patchset->cover_thread,
				  patchset->base,
				  patchset->is_suggestion != 0,
				  patchset->is_corrected != 0,
				  (guint32)patchset->follows };
	guint64 hash =
		hash_text(XXH3_64bits(facts, sizeof(facts)), patchset->label);

	hash = hash_array(hash_array(hash, patchset->aliases),
			  patchset->carried);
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

/* Leaves the threads' patchsets in "posts", each with its digest. */
static gboolean
group_threads(Posts *posts, const Ids *threads, GError **error)
{
	g_autoptr(GPtrArray) read = posts_read_threads(posts, threads, error);

	if (!read || read->len == 0)
		return read != NULL;

	g_autoptr(Covers) covers = covers_read(posts, threads, read, error);
	g_autoptr(GPtrArray) patchsets =
		covers ? grouping_run(posts, read, covers) : NULL;

	if (!patchsets || !rerolls_fill(posts, patchsets, error) ||
	    !aliases_read(posts->db, patchsets, error))
		return FALSE;
	ownership_decide(read);
	for (guint i = 0; i < patchsets->len; i++) {
		Patchset *patchset = patchsets->pdata[i];

		patchset->digest = digest_of(patchset);
	}
	return TRUE;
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
	if (!group_threads(posts, threads, error))
		return FALSE;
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
