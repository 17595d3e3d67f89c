#include "indexer/links/posts.h"

#include "indexer/mail/parse/subject.h"
#include "indexer/progress.h"

#define THREADS_PER_ROUND 2000

enum {
	PATCH,
	MESSAGE,
	THREAD,
	AUTHOR,
	SENT,
	MESSAGE_ID,
	SUBJECT_PART,
	ORD,
	IS_REPLY,
	IS_ROOT,
	IS_NUMBERED,
	NUMBER,
	TOTAL,
	LABEL,
	TITLE,
	PARENT,
	IS_INLINE,
	PATHS,
	SUBJECT,
	CITES_UPSTREAM,
	SKETCH,

	/* Only a post that is read from its thread has this. */
	EVIDENCE = SKETCH + 4,

	/* Only a stored post has these. */
	PART = SKETCH + 4,
	OURS,
	PREVIOUS,
	SUPERSEDED,
	PATCHSET,
	PATCHSET_MESSAGE,
	PATCHSET_PARTS,
	PATCHSET_TOTAL,
	PATCHSET_LABEL,
	PATCHSET_SENT,
	PATCHSET_COVER_TITLE,
	PATCHSET_PREVIOUS,
	PATCHSET_IS_SUGGESTION,
	PATCHSET_BASE,
	PATCHSET_CARRIED,
	PATCHSET_ALIASES,
	PATCHSET_COVER_THREAD,
	PATCHSET_FOLLOWS,
};

/* clang-format off */

/* How a backport names the commit that it repeats. */
#define UPSTREAM_LINE \
	"commit [0-9a-f]{12,} upstream|[[( ]*upstream commit [0-9a-f]{12}" \
	"|[(]cherry.picked from commit [0-9a-f]{12}"

#define POST_COLUMNS \
	"p.id, m.id, m.thread_id, m.author_id, m.sent_at, m.message_id," \
	" m.subject_part, p.ord, m.is_reply, m.parent_message_id IS NULL," \
	" p.part IS NOT NULL," \
	" CASE WHEN p.subject_total > 1 THEN p.subject_part" \
	"      ELSE coalesce(p.part, p.ord + 1) END," \
	" p.subject_total, p.series_version, f.title, m.parent_message_id," \
	" starts_with(p.filename, 'inline-'), p.paths, m.subject," \
	" CASE WHEN m.subject ~ '[0-9][.][0-9]' THEN m.body_clean ~* '(?n)^(" \
	UPSTREAM_LINE ")' ELSE false END"

static const char threads_sql[] =
	"SELECT " POST_COLUMNS ", " SKETCH_COLUMNS ","
	"       (SELECT evidence FROM patch_evidence WHERE patch_id = p.id)"
	"  FROM messages m JOIN patches p ON p.message_id = m.id"
	"  JOIN patch_prints f ON f.patch_id = p.id"
	" WHERE m.thread_id = ANY ($1) AND m.has_patch";

static const char stored_sql[] =
	"SELECT " POST_COLUMNS ", sketch.*,"
	"       s.part, s.ours, s.previous_patch_id, s.superseded_at, v.id, v.message,"
	"       coalesce(cardinality(array_positions(v.carried, 0)), v.parts),"
	"       v.total, v.label, v.first_sent_at, v.cover_title,"
	"       v.previous_id, v.is_suggestion, v.base_id, v.carried, v.aliases,"
	"       v.cover_thread, v.follows"
	"  FROM patches p JOIN messages m ON m.id = p.message_id"
	"  JOIN series_members s ON s.patch_id = p.id"
	"  JOIN series_postings v ON v.id = s.version_id"
	"  JOIN patch_prints f ON f.patch_id = p.id"
	"  LEFT JOIN LATERAL (SELECT " SKETCH_COLUMNS " WHERE $2) sketch ON true"
	" WHERE p.id = ANY ($1)";
/* clang-format on */

static void
post_free(gpointer post)
{
	fingerprint_clear(&((Post *)post)->sketch);
	g_array_unref(((Post *)post)->paths);
	g_free(post);
}

static void
patchset_free(gpointer patchset)
{
	g_ptr_array_unref(((Patchset *)patchset)->posts);
	g_array_unref(((Patchset *)patchset)->aliases);
	g_array_unref(((Patchset *)patchset)->carried);
	g_free(patchset);
}

Posts *
posts_new(Db *db, gboolean is_complete)
{
	Posts *posts = g_new(Posts, 1);

	*posts = (Posts){
		.db = db,
		.by_patch = g_hash_table_new_full(NULL, NULL, NULL, post_free),
		.patchsets =
			g_hash_table_new_full(NULL, NULL, NULL, patchset_free),
		.texts = g_string_chunk_new(4096),
		.is_complete = is_complete,
	};
	return posts;
}

void
posts_free(Posts *posts)
{
	g_hash_table_unref(posts->by_patch);
	g_hash_table_unref(posts->patchsets);
	g_string_chunk_free(posts->texts);
	g_free(posts);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int
post_compare(const Post *one, const Post *other)
{
	if (one->sent != other->sent)
		return COMPARE(one->sent, other->sent);
	if (one->subject_part != other->subject_part)
		return COMPARE(one->subject_part, other->subject_part);
	if (one->message != other->message)
		return strcmp(one->message_id, other->message_id);
	return COMPARE(one->ord, other->ord);
}

static int
compare_sent(gconstpointer one, gconstpointer other)
{
	return post_compare(*(Post *const *)one, *(Post *const *)other);
}

static int
compare_parts(gconstpointer one, gconstpointer other)
{
	const Post *a = *(Post *const *)one, *b = *(Post *const *)other;

	return COMPARE(a->number, b->number);
}

void
posts_sort(GPtrArray *posts)
{
	g_ptr_array_sort(posts, compare_sent);
}

gboolean
posts_share_path(const Post *one, const Post *other)
{
	for (guint i = 0; i < one->paths->len; i++)
		if (ids_contain(other->paths, ids_data(one->paths)[i]))
			return TRUE;
	return one->paths->len == 0 || other->paths->len == 0;
}

GPtrArray *
posts_in_order(const Posts *posts)
{
	GPtrArray *all = g_ptr_array_new();
	GHashTableIter each;
	gpointer post;

	g_hash_table_iter_init(&each, posts->by_patch);
	while (g_hash_table_iter_next(&each, NULL, &post))
		g_ptr_array_add(all, post);
	posts_sort(all);
	return all;
}

static guint32
get_id(const PGresult *rows, int row, int column)
{
	return (guint32)db_get_int(rows, row, column);
}

static const char *
keep_text(Posts *posts, const PGresult *rows, int row, int column)
{
	const char *text = db_get_text(rows, row, column);

	return text ? g_string_chunk_insert(posts->texts, text) : NULL;
}

static Ids *
hash_paths(const PGresult *rows, int row)
{
	g_auto(GStrv) paths = db_get_texts(rows, row, PATHS);
	Ids *hashes = ids_new();

	for (char **path = paths; *path; path++)
		ids_add(hashes, g_str_hash(*path));
	ids_sort(hashes);
	return hashes;
}

static void
read_subject(Post *post, const char *text, gboolean cites_upstream)
{
	Subject subject = subject_read(text);
	Prefix *prefix = &subject.prefix, area = PREFIX_EMPTY;
	Span word = span_take_word(&subject.topic);

	if (span_ends(word, ":"))
		prefix_add_name(&area, word);

	/* Backports also answer "failed to apply to 6.1-stable tree". */
	while (post->is_reply && (word = span_take_word(&subject.topic)).size)
		if (span_ends(word, "-stable") && span_has_digit(word))
			prefix_add_name(prefix, word);

	/* "[PATCH 6.1]" alone may be for the release that is being made. */
	if (cites_upstream) {
		if (post->label && span_is(prefix->version, post->label) &&
		    strchr(post->label, '.'))
			post->label = NULL;
		prefix_make_decimal_a_release(prefix);
		prefix->is_backport |= prefix->releases != 0;
	}
	post->subject = g_str_hash(text);
	post->names = prefix->names;
	post->area = area.names;
	post->backport = prefix->is_backport ? 2 * prefix->releases + 1 : 0;
	post->subject_says_patch = prefix->is_patch;
	post->is_rfc = prefix->is_rfc;
}

static Post *
add_post(Posts *posts, const PGresult *rows, int row)
{
	Post *post = g_new(Post, 1);

	*post = (Post){
		.patch = get_id(rows, row, PATCH),
		.message = get_id(rows, row, MESSAGE),
		.thread = get_id(rows, row, THREAD),
		.author = get_id(rows, row, AUTHOR),
		.sent = db_get_time(rows, row, SENT),
		.message_id = keep_text(posts, rows, row, MESSAGE_ID),
		.subject_part = PQgetisnull(rows, row, SUBJECT_PART) ?
					G_MAXUINT :
					get_id(rows, row, SUBJECT_PART),
		.ord = get_id(rows, row, ORD),
		.title = title_hash(db_get_text(rows, row, TITLE)),
		.number = get_id(rows, row, NUMBER),
		.total = get_id(rows, row, TOTAL),
		.label = keep_text(posts, rows, row, LABEL),
		.is_reply = db_get_bool(rows, row, IS_REPLY),
		.is_root = db_get_bool(rows, row, IS_ROOT),
		.is_numbered = db_get_bool(rows, row, IS_NUMBERED),
		.is_inline = db_get_bool(rows, row, IS_INLINE),
		.parent = keep_text(posts, rows, row, PARENT),
		.paths = hash_paths(rows, row),
	};
	read_subject(post, db_get_text(rows, row, SUBJECT),
		     db_get_bool(rows, row, CITES_UPSTREAM));
	if (!PQgetisnull(rows, row, SKETCH))
		fingerprint_read_sketch(&post->sketch, rows, row, SKETCH);
	g_hash_table_insert(posts->by_patch, GUINT_TO_POINTER(post->patch),
			    post);
	return post;
}

GPtrArray *
posts_read_threads(Posts *posts, const Ids *threads, GError **error)
{
	g_autoptr(GPtrArray) read = g_ptr_array_new();

	for (guint at = 0; at < threads->len; at += THREADS_PER_ROUND) {
		DbParam round = ids_round(threads, at, THREADS_PER_ROUND);
		g_autoptr(PGresult) rows = db_query(posts->db, threads_sql,
						    DB_PARAMS(round), error);

		if (!rows)
			return NULL;
		for (int row = 0; row < PQntuples(rows); row++) {
			Post *post = add_post(posts, rows, row);

			post->evidence =
				(Evidence)db_get_int(rows, row, EVIDENCE);
			g_ptr_array_add(read, post);
		}
		progress_advance(round.count);
	}
	posts_sort(read);
	return g_steal_pointer(&read);
}

Patchset *
patchset_new(const Post *post, guint total, const char *label)
{
	Patchset *patchset = g_new(Patchset, 1);

	*patchset = (Patchset){ .posts = g_ptr_array_new(),
				.total = total,
				.label = label,
				.sent = post->sent,
				.aliases = longs_new(),
				.carried = ids_new() };
	return patchset;
}

void
posts_add_patchset(Posts *posts, Patchset *patchset)
{
	g_ptr_array_sort(patchset->posts, compare_parts);
	patchset->id = ((const Post *)patchset->posts->pdata[0])->patch;
	patchset->parts = patchset->posts->len;
	g_hash_table_insert(posts->patchsets, GUINT_TO_POINTER(patchset->id),
			    patchset);
}

void
posts_drop_patchset(Posts *posts, Patchset *patchset)
{
	for (guint i = 0; i < patchset->posts->len; i++) {
		const Post *post = patchset->posts->pdata[i];

		g_hash_table_remove(posts->by_patch,
				    GUINT_TO_POINTER(post->patch));
	}
	g_hash_table_remove(posts->patchsets, GUINT_TO_POINTER(patchset->id));
}

const Post *
patchset_earliest(const Patchset *patchset)
{
	const Post *earliest = patchset->posts->pdata[0];

	for (guint i = 1; i < patchset->posts->len; i++)
		if (post_compare(patchset->posts->pdata[i], earliest) < 0)
			earliest = patchset->posts->pdata[i];
	return earliest;
}

gboolean
patchset_has_alias(const Patchset *patchset, gint64 alias)
{
	for (guint i = 0; i < patchset->aliases->len; i++)
		if (g_array_index(patchset->aliases, gint64, i) == alias)
			return TRUE;
	return FALSE;
}

guint32
patchset_title(const Patchset *patchset)
{
	return patchset->cover ? patchset->cover_title :
				 patchset_head(patchset)->title;
}

static Patchset *
stored_patchset(Posts *posts, const PGresult *rows, int row)
{
	Patchset *patchset =
		posts_find_patchset(posts, get_id(rows, row, PATCHSET));

	if (patchset)
		return patchset;

	gsize size = 0;
	const guint8 *aliases =
		db_get_bytes(rows, row, PATCHSET_ALIASES, &size);

	patchset = g_new(Patchset, 1);
	*patchset = (Patchset){
		.id = get_id(rows, row, PATCHSET),
		.posts = g_ptr_array_new(),
		.parts = get_id(rows, row, PATCHSET_PARTS),
		.total = get_id(rows, row, PATCHSET_TOTAL),
		.label = keep_text(posts, rows, row, PATCHSET_LABEL),
		.sent = db_get_time(rows, row, PATCHSET_SENT),
		.cover = PQgetisnull(rows, row, PATCHSET_COVER_TITLE) ?
				 0 :
				 get_id(rows, row, PATCHSET_MESSAGE),
		.cover_title = get_id(rows, row, PATCHSET_COVER_TITLE),
		.cover_thread = get_id(rows, row, PATCHSET_COVER_THREAD),
		.previous = get_id(rows, row, PATCHSET_PREVIOUS),
		.is_suggestion = db_get_bool(rows, row, PATCHSET_IS_SUGGESTION),
		.aliases = g_array_append_vals(longs_new(), aliases,
					       size / sizeof(gint64)),
		.is_corrected = !PQgetisnull(rows, row, PATCHSET_FOLLOWS),
		.follows = db_get_int(rows, row, PATCHSET_FOLLOWS),
		.base = get_id(rows, row, PATCHSET_BASE),
		.carried = ids_new(),
	};
	ids_add_array(patchset->carried, rows, row, PATCHSET_CARRIED);
	g_hash_table_insert(posts->patchsets, GUINT_TO_POINTER(patchset->id),
			    patchset);
	return patchset;
}

static void
add_stored_post(Posts *posts, const PGresult *rows, int row)
{
	Post *post = add_post(posts, rows, row);

	post->number = get_id(rows, row, PART);
	post->ours = db_get_bool(rows, row, OURS);
	post->previous = get_id(rows, row, PREVIOUS);
	post->superseded = db_get_time(rows, row, SUPERSEDED);
	post->patchset = stored_patchset(posts, rows, row);
	g_ptr_array_add(post->patchset->posts, post);
	if (post->patchset->posts->len == post->patchset->parts)
		g_ptr_array_sort(post->patchset->posts, compare_parts);
}

gboolean
posts_load(Posts *posts, const Ids *patches, PostDetail detail, GError **error)
{
	g_autoptr(Ids) lacking = ids_new();

	for (guint i = 0; i < patches->len; i++)
		if (!posts_find(posts, ids_data(patches)[i]))
			ids_add(lacking, ids_data(patches)[i]);
	if (lacking->len == 0)
		return TRUE;

	g_autoptr(PGresult) rows = db_query(
		posts->db, stored_sql,
		DB_PARAMS(ids_param(lacking), db_bool(detail == WITH_SKETCHES)),
		error);

	for (int row = 0; rows && row < PQntuples(rows); row++)
		add_stored_post(posts, rows, row);
	return rows != NULL;
}

gboolean
patchset_has_higher_label(const Patchset *later, const Patchset *earlier)
{
	return later->label &&
	       strverscmp(later->label, earlier->label ? earlier->label : "1") >
		       0;
}
