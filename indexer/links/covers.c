#include "indexer/links/covers.h"

#include "indexer/links/grouping.h"
#include "indexer/links/lists.h"
#include "indexer/mail/parse/subject.h"

/* A patch that comes later than this answers its sender's report. */
#define NAKED_COVER_GAP ((gint64)60 * 60)

enum {
	MESSAGE,
	THREAD,
	AUTHOR,
	SENT,
	TOTAL,
	IS_ROOT,
	NAME,
	SUBJECT,
	VERSION
};

struct Covers {
	GHashTable *by_name;   /* by Message-ID; it owns them */
	GHashTable *by_author; /* a GPtrArray of the numbered ones, in order */
};

void
covers_free(Covers *covers)
{
	g_hash_table_unref(covers->by_name);
	g_hash_table_unref(covers->by_author);
	g_free(covers);
}

/* In "Add gauges v2" the last word is the version, and no part of the title. */
static void
read_subject(Posts *posts, Cover *cover, const char *text, const char *version)
{
	Subject subject = subject_read(text);
	Span last = subject_take_last_version(&subject.topic);
	g_autofree char *title = span_dup(subject.topic);

	cover->title = title_hash(title);
	if (version && (subject.prefix.version.size || span_is(last, version)))
		cover->label = g_string_chunk_insert(posts->texts, version);
}

static void
add_cover(Covers *covers, Posts *posts, const PGresult *rows, int row)
{
	Cover *cover = g_new(Cover, 1);

	*cover = (Cover){
		.message = (guint32)db_get_int(rows, row, MESSAGE),
		.thread = (guint32)db_get_int(rows, row, THREAD),
		.author = (guint32)db_get_int(rows, row, AUTHOR),
		.sent = db_get_time(rows, row, SENT),
		.total = (guint)db_get_int(rows, row, TOTAL),
		.is_root = db_get_bool(rows, row, IS_ROOT),
	};
	read_subject(posts, cover, db_get_text(rows, row, SUBJECT),
		     db_get_text(rows, row, VERSION));
	g_hash_table_insert(covers->by_name,
			    g_strdup(db_get_text(rows, row, NAME)), cover);
	if (cover->total > 1)
		g_ptr_array_add(list_at(covers->by_author, cover->author),
				cover);
}

Covers *
covers_read(Posts *posts, const Ids *threads, const GPtrArray *read,
	    GError **error)
{
	static const char sql[] =
		"SELECT id, thread_id, author_id, sent_at, subject_total,"
		"       parent_message_id IS NULL, message_id, subject, subject_version"
		"  FROM messages WHERE thread_id = ANY ($1) AND NOT has_patch"
		"   AND NOT is_reply AND coalesce(subject_part, 0) = 0"
		" ORDER BY sent_at, message_id";
	g_autoptr(PGresult) rows =
		db_query(posts->db, sql, DB_PARAMS(ids_param(threads)), error);
	if (!rows)
		return NULL;

	Covers *covers = g_new(Covers, 1);

	covers->by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	covers->by_author = lists_new();
	for (int row = 0; row < PQntuples(rows); row++)
		add_cover(covers, posts, rows, row);
	for (guint i = 0; i < read->len; i++) {
		const Post *post = read->pdata[i];
		Cover *cover = covers_above(covers, post);

		if (cover && post->total > 1)
			cover->has_numbered_part = TRUE;
	}
	return covers;
}

Cover *
covers_above(const Covers *covers, const Post *post)
{
	Cover *cover =
		post->parent && !post->is_reply ?
			g_hash_table_lookup(covers->by_name, post->parent) :
			NULL;

	return cover && cover->thread == post->thread ? cover : NULL;
}

/* Whether the patchset is what "[PATCH v2 0/5]" announces. */
static gboolean
is_announced(const Patchset *patchset, const Cover *cover)
{
	return cover->total == MAX(patchset->total, 1) &&
	       (!patchset->label ||
		g_str_equal(patchset->label,
			    cover->label ? cover->label : "1"));
}

/* Whether a post that answers the cover belongs to it. */
static gboolean
is_sent_with(const Post *post, const Cover *cover)
{
	gint64 delay = post->sent - cover->sent;

	if (post->author != cover->author)
		return is_announced(post->patchset, cover) &&
		       cover->total > 1 && delay <= COVER_GAP;
	if (cover->total == 0)
		return delay <= NAKED_COVER_GAP;
	return delay <=
	       (is_announced(post->patchset, cover) ? THREADED_GAP : COVER_GAP);
}

static Cover *
answered_cover(const Covers *covers, const Patchset *patchset)
{
	for (guint i = 0; i < patchset->parts; i++) {
		const Post *post = patchset->posts->pdata[i];
		Cover *cover = covers_above(covers, post);

		if (cover && !cover->patchset && is_sent_with(post, cover))
			return cover;
	}
	return NULL;
}

static Cover *
cover_of_same_size(const Covers *covers, const Patchset *patchset)
{
	Cover *cover = answered_cover(covers, patchset);

	return cover && cover->total == MAX(patchset->total, 1) ? cover : NULL;
}

static Cover *
cover_of_numbered(const Covers *covers, const Patchset *patchset)
{
	return patchset->total > 1 ? answered_cover(covers, patchset) : NULL;
}

/* For parts that were sent without threading, or under a part that is lost. */
static Cover *
cover_nearby(const Covers *covers, const Patchset *patchset)
{
	const Post *post = patchset_earliest(patchset);
	const GPtrArray *own = g_hash_table_lookup(
		covers->by_author, GUINT_TO_POINTER(post->author));

	for (guint i = own && post->total > 1 ? own->len : 0; i-- > 0;) {
		Cover *cover = own->pdata[i];

		if (!cover->patchset && is_announced(patchset, cover) &&
		    ABS(post->sent - cover->sent) <= UNTHREADED_GAP &&
		    (cover->thread == post->thread ||
		     (cover->is_root && post->is_root)))
			return cover;
	}
	return NULL;
}

static void
give(Cover *cover, Patchset *patchset)
{
	cover->patchset = patchset;
	patchset->cover = cover->message;
	if (cover->thread != patchset_head(patchset)->thread)
		patchset->cover_thread = cover->thread;
	patchset->cover_title = cover->title;

	/* Above a backport, the "v6.1" of a cover letter is the release. */
	if (!patchset->label && cover->label &&
	    !(patchset_head(patchset)->backport && strchr(cover->label, '.')))
		patchset->label = cover->label;
}

/*
 * Authors also post companions under a cover, such as the tests, or the same
 * feature for another project. So the patchset that fits it best has the first
 * claim.
 */
void
covers_assign(Covers *covers, const GPtrArray *patchsets)
{
	static Cover *(*const claims[])(const Covers *, const Patchset *) = {
		cover_of_same_size, cover_of_numbered, cover_nearby,
		answered_cover
	};

	for (gsize claim = 0; claim < G_N_ELEMENTS(claims); claim++)
		for (guint i = 0; i < patchsets->len; i++) {
			Patchset *patchset = patchsets->pdata[i];
			Cover *cover = patchset->cover ?
					       NULL :
					       claims[claim](covers, patchset);

			if (cover)
				give(cover, patchset);
		}
}
