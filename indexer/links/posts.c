#include "indexer/links/posts.h"

#include "indexer/links/stages.h"

/* How far apart the parts of a set may be, within a thread and without one. */
#define THREADED_GAP DAYS(2)
#define UNTHREADED_GAP (30 * 60)

enum {
	PATCH,
	MESSAGE,
	THREAD,
	AUTHOR,
	SENT,
	IS_REPLY,
	IS_ROOT,
	IS_NUMBERED,
	NUMBER,
	TOTAL,
	LABEL,
	TITLE,
	SKETCH
};

static const char posts_sql[] =
	"SELECT p.id, m.id, m.thread_id, m.author_id, m.sent_at, m.is_reply,"
	"       m.parent_message_id IS NULL, p.part IS NOT NULL,"
	"       CASE WHEN p.subject_total > 1 THEN p.subject_part"
	"            ELSE coalesce(p.part, p.ord + 1) END,"
	"       p.subject_total, p.series_version, f.title, " SKETCH_COLUMNS
	"  FROM patches p JOIN messages m ON m.id = p.message_id"
	"  JOIN patch_prints f ON f.patch_id = p.id"
	" ORDER BY m.sent_at, m.subject_part, m.message_id, p.ord";

static void
posting_free(gpointer data)
{
	g_ptr_array_unref(((Posting *)data)->posts);
	g_free(data);
}

void
posts_free(Posts *posts)
{
	for (guint i = 0; i < posts->count; i++)
		print_clear(&posts->all[i].sketch);
	g_free(posts->all);
	g_ptr_array_unref(posts->postings);
	g_hash_table_unref(posts->by_patch);
	g_string_chunk_free(posts->labels);
	g_free(posts);
}

static Posting *
posting_add(Posts *posts, const Post *post, guint total, const char *label)
{
	Posting *posting = g_new(Posting, 1);

	*posting = (Posting){
		.posts = g_ptr_array_new(),
		.total = total,
		.label = label ? g_string_chunk_insert_const(posts->labels,
							     label) :
				 NULL,
		.sent = post->sent,
		.thread = post->thread,
		.author = post->author,
	};
	g_ptr_array_add(posts->postings, posting);
	return posting;
}

static gboolean
has_room_for(const Posting *posting, const Post *post, gint64 gap)
{
	if (!posting)
		return FALSE;

	const Post *last = posting->posts->pdata[posting->posts->len - 1];

	for (guint i = 0; i < posting->posts->len; i++)
		if (((const Post *)posting->posts->pdata[i])->number ==
		    post->number)
			return FALSE;
	return post->sent - last->sent <= gap;
}

/* "open" has the latest set of each sender and size, also for each thread. */
static Posting *
set_of(Posts *posts, GHashTable *open, const Post *post, const PGresult *rows,
       int row)
{
	guint total = (guint)db_get_int(rows, row, TOTAL);
	char *anywhere = g_strdup_printf("%u %u", post->author, total);
	char *threaded = g_strdup_printf("%s %u", anywhere, post->thread);
	const char *label = db_get_text(rows, row, LABEL);
	Posting *posting = g_hash_table_lookup(open, threaded);
	gint64 gap = THREADED_GAP;

	if (!posting && db_get_bool(rows, row, IS_ROOT)) {
		posting = g_hash_table_lookup(open, anywhere);
		gap = UNTHREADED_GAP;
	}
	/* Senders forget the version on some of the parts. */
	if (!has_room_for(posting, post, gap) ||
	    (label && posting->label && !g_str_equal(label, posting->label)))
		posting = posting_add(posts, post, total, label);
	g_hash_table_insert(open, anywhere, posting);
	g_hash_table_insert(open, threaded, posting);
	return posting;
}

static gboolean
are_rivals(const Post *one, const Post *other, gboolean is_numbered)
{
	Overlap overlap = prints_overlap(&one->sketch, &other->sketch);

	return overlap.files > 0 &&
	       (is_numbered ?
			one->number == other->number :
			likeness_of(overlap.of_one, overlap.of_other) >= 0.5);
}

/* A message may have the same patch once for each branch, each a posting. */
static Posting *
variant_for(Posts *posts, const Post *post, gboolean is_numbered)
{
	const Post *first = post;

	while (first > posts->all && first[-1].message == post->message)
		first--;
	for (const Post *sibling = first; sibling < post; sibling++) {
		const GPtrArray *parts = sibling->posting->posts;
		gboolean has_rival = FALSE;

		for (guint i = 0; i < parts->len && !has_rival; i++)
			has_rival =
				are_rivals(post, parts->pdata[i], is_numbered);
		if (!has_rival)
			return sibling->posting;
	}
	return posting_add(posts, post, first->posting->total,
			   first->posting->label);
}

static int
compare_parts(gconstpointer one, gconstpointer other)
{
	const Post *a = *(Post *const *)one, *b = *(Post *const *)other;

	return (a->number > b->number) - (a->number < b->number);
}

static void
read_posts(Posts *posts, const PGresult *rows)
{
	g_autoptr(GHashTable) open =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (int row = 0; row < PQntuples(rows); row++) {
		Post *post = &posts->all[row];

		*post = (Post){
			.patch = (guint32)db_get_int(rows, row, PATCH),
			.message = (guint32)db_get_int(rows, row, MESSAGE),
			.thread = (guint32)db_get_int(rows, row, THREAD),
			.author = (guint32)db_get_int(rows, row, AUTHOR),
			.sent = db_get_time(rows, row, SENT),
			.title = title_hash(db_get_text(rows, row, TITLE)),
			.number = (guint)db_get_int(rows, row, NUMBER),
			.is_reply = db_get_bool(rows, row, IS_REPLY),
		};
		print_read_sketch(&post->sketch, rows, row, SKETCH);
		if (row > 0 && post[-1].message == post->message)
			post->posting = variant_for(
				posts, post,
				db_get_bool(rows, row, IS_NUMBERED));
		else if (db_get_int(rows, row, TOTAL) > 1)
			post->posting = set_of(posts, open, post, rows, row);
		else
			post->posting =
				posting_add(posts, post,
					    (guint)db_get_int(rows, row, TOTAL),
					    db_get_text(rows, row, LABEL));
		g_ptr_array_add(post->posting->posts, post);
		g_hash_table_insert(posts->by_patch,
				    GUINT_TO_POINTER(post->patch), post);
	}
	for (guint i = 0; i < posts->postings->len; i++)
		g_ptr_array_sort(((Posting *)posts->postings->pdata[i])->posts,
				 compare_parts);
}

/* A cover letter is the part 0 that a patch answers. */
static gboolean
read_covers(Posts *posts, Db *db, GError **error)
{
	static const char sql[] =
		"SELECT p.id, c.id, c.subject_key, c.subject_version"
		"  FROM messages c JOIN messages m ON m.parent_message_id = c.message_id"
		"  JOIN patches p ON p.message_id = m.id"
		" WHERE c.subject_part = 0 AND NOT c.is_reply AND NOT m.is_reply"
		"   AND c.author_id = m.author_id"
		"   AND m.sent_at < c.sent_at + interval '2 hours'"
		" ORDER BY c.sent_at, c.message_id";
	g_autoptr(PGresult) rows = db_query(db, sql, NULL, error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		Posting *posting =
			posts_find(posts, (guint32)db_get_int(rows, row, 0))
				->posting;

		posting->cover = (guint32)db_get_int(rows, row, 1);
		posting->cover_title = title_hash(db_get_text(rows, row, 2));
		if (!posting->label && db_get_text(rows, row, 3))
			posting->label = g_string_chunk_insert_const(
				posts->labels, db_get_text(rows, row, 3));
	}
	return rows != NULL;
}

Posts *
posts_load(Db *db, GError **error)
{
	g_autoptr(PGresult) rows = db_query(db, posts_sql, NULL, error);
	if (!rows)
		return NULL;

	g_autoptr(Posts) posts = g_new(Posts, 1);

	*posts = (Posts){
		.all = g_new0(Post, PQntuples(rows)),
		.count = (guint)PQntuples(rows),
		.postings = g_ptr_array_new_with_free_func(posting_free),
		.by_patch = g_hash_table_new(NULL, NULL),
		.labels = g_string_chunk_new(256),
	};
	read_posts(posts, rows);
	return read_covers(posts, db, error) ? g_steal_pointer(&posts) : NULL;
}
