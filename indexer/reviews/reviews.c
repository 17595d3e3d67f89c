#include "indexer/reviews/reviews.h"

#include "common/parallel.h"
#include "indexer/backlog.h"
#include "indexer/db/copy.h"
#include "indexer/mail/transaction.h"
#include "indexer/reviews/comments.h"
#include "indexer/reviews/given_tags.h"
#include "indexer/reviews/kinds.h"
#include "indexer/reviews/sender.h"

#define MESSAGES_PER_ROUND 3000

/* After fewer, the statistics can wait for autovacuum. */
#define ANALYZE_AFTER_THREADS 500

/* A reply is read against the patches of this many of the posts above it. */
#define POSTS_ABOVE 3

enum {
	THREAD,
	ID,
	MESSAGE_ID,
	REFERENCES,
	SENDER,
	TITLE,
	IS_REPLY,
	IS_POST,
	BODY,
	AUTHOR,
	IS_PART
};

enum {
	PATCH_MESSAGE,
	PATCH_ID,
	PATCH_PATHS,
	PATCH_CONTENT
};

/* Some mailers add no "Re:". */
#define MAY_BE_REPLY                                                           \
	"(is_reply OR parent_message_id IS NOT NULL AND NOT has_patch)"

/*
 * A post is a cover letter or a part of a series, and not a diff that a
 * reviewer suggests. A cover letter none of whose parts reached this list is
 * one too.
 */
static const char messages_sql[] =
	"SELECT thread_id, id, message_id, references_ids, from_name, subject_key,"
	"       is_reply, is_post, CASE WHEN is_reply OR " MAY_BE_REPLY
	" AND NOT is_post"
	"                     THEN body END,"
	"       author_id, has_patch AND subject_total > 1"
	"  FROM messages m, LATERAL (SELECT CASE WHEN has_patch"
	"    THEN EXISTS (SELECT FROM series_members WHERE message = m.id AND NOT"
	"           (SELECT is_suggestion FROM series_postings WHERE id = version_id) OFFSET 0)"
	"    ELSE NOT is_reply AND (EXISTS (SELECT FROM series_postings"
	"                                    WHERE message = m.id OFFSET 0)"
	"      OR subject_part IS NOT DISTINCT FROM 0 AND subject IS DISTINCT FROM"
	"         (SELECT subject FROM messages WHERE message_id = m.parent_message_id))"
	"    END OFFSET 0) kind(is_post)"
	" WHERE thread_id = ANY ($1) ORDER BY thread_id, sent_at, message_id";

/* Only the text of a patch that has a reply below it is needed. */
static const char patches_sql[] =
	"SELECT p.message_id, p.id, p.paths,"
	"       CASE WHEN m.message_id IN (SELECT unnest(references_ids) FROM messages"
	"                                   WHERE thread_id = ANY ($1)"
	"                                     AND " MAY_BE_REPLY
	")"
	"            THEN p.content END"
	"  FROM messages m JOIN patches p ON p.message_id = m.id"
	" WHERE m.thread_id = ANY ($1) ORDER BY p.message_id, p.ord";

typedef struct Message Message;

struct Message {
	int row;
	Message *parent;    /* the nearest that is stored */
	gboolean is_orphan; /* the one that it answers is not */
	int first_patch, patch_count;

	/* Only a reply that is about a post has these. */
	Message *post;
	ReplyKind kind;
	guint pinned;	       /* how many of its comments are */
	const Message *answer; /* to its comments, or NULL */

	/* A post's replies that have comments, as a list. */
	Message *first_review, *next_review;
};

typedef struct {
	PGresult *messages, *patches;
	Message *all;	   /* by row of "messages" */
	Ids *starts;	   /* the first row of each thread, and the end */
	Quotable **parsed; /* by row of "patches", once it is needed */
	Copy **comments;   /* by worker */
} Round;

static gint64
number_of(const Round *round, const Message *message, int column)
{
	return db_get_int(round->messages, message->row, column);
}

static const char *
text_of(const Round *round, const Message *message, int column)
{
	return db_get_text(round->messages, message->row, column);
}

static void
add_quotables(Round *round, const Message *post, GPtrArray *patches)
{
	for (int row = post->first_patch;
	     row < post->first_patch + post->patch_count; row++) {
		const char *content =
			db_get_text(round->patches, row, PATCH_CONTENT);

		if (content && !round->parsed[row]) {
			g_auto(GStrv) paths =
				db_get_texts(round->patches, row, PATCH_PATHS);

			round->parsed[row] =
				quotable_new((guint32)db_get_int(round->patches,
								 row, PATCH_ID),
					     span_of(content), paths);
		}
		if (content)
			g_ptr_array_add(patches, round->parsed[row]);
	}
}

static DbParam
line_number(guint number)
{
	return db_optional(number > 0, copy_int4(number));
}

static void
add_comments(Round *round, Message *reply, Span body, Copy *copy)
{
	g_autoptr(GPtrArray) patches = g_ptr_array_new();
	guint posts = 0;

	for (const Message *above = reply->parent; above && posts < POSTS_ABOVE;
	     above = above->parent) {
		add_quotables(round, above, patches);
		posts += above->patch_count > 0;
	}
	if (patches->len == 0)
		return;

	gboolean has_diff = reply->patch_count > 0 && span_find(body, "\n@@ -");
	g_autoptr(GArray) comments = review_comments_find(
		body, span_of(text_of(round, reply, SENDER)), patches,
		!has_diff);

	reply->pinned = comments->len;
	for (guint i = 0; i < comments->len; i++) {
		const ReviewComment *comment =
			&g_array_index(comments, ReviewComment, i);
		const HunkLine *line = comment->line;
		g_autofree char *text = span_dup(line->text);
		const char sign[] = { line->sign, '\0' };

		copy_add(copy,
			 DB_PARAMS(copy_int4(number_of(round, reply, ID)),
				   copy_int4(i), copy_int4(comment->patch),
				   copy_int4(line->number),
				   line_number(line->old_line),
				   line_number(line->new_line),
				   copy_int4(comment->depth),
				   db_text(comment->path), db_text(sign),
				   db_text(text), db_text(comment->quote),
				   db_text(comment->text)));
	}
}

static gboolean
have_same_title(const Round *round, const Message *one, const Message *other)
{
	return g_str_equal(text_of(round, one, TITLE),
			   text_of(round, other, TITLE));
}

/* As a bug report does that is sent in reply to the patch at fault. */
static gboolean
starts_topic(const Round *round, const Message *message)
{
	return !db_get_bool(round->messages, message->row, IS_REPLY) &&
	       message->parent &&
	       !have_same_title(round, message, message->parent);
}

/*
 * The nearest post above a reply, or else the nearest diff; NULL if there is
 * neither. A message between that is not stored may be the patch that is meant,
 * so then the titles must agree.
 */
static Message *
post_answered(const Round *round, const Message *reply)
{
	Message *diff = NULL;
	gboolean has_gap = FALSE;

	for (const Message *at = reply; at->parent; at = at->parent) {
		Message *above = at->parent;

		has_gap |= at->is_orphan;
		if (has_gap && !have_same_title(round, above, reply))
			break;
		if (db_get_bool(round->messages, above->row, IS_POST))
			return above;
		if (!diff && above->patch_count > 0)
			diff = above;
		if (starts_topic(round, above))
			break;
	}
	return diff;
}

/* Many send patches from one address, and answer from another. */
static gboolean
have_same_author(const Round *round, const Message *one, const Message *other)
{
	return number_of(round, one, AUTHOR) ==
		       number_of(round, other, AUTHOR) ||
	       names_agree(span_of(text_of(round, one, SENDER)),
			   span_of(text_of(round, other, SENDER)));
}

/* A new version that is sent as a reply is no comment on the old one. */
static gboolean
is_discussion(const Round *round, const Message *message)
{
	return message->post &&
	       !db_get_bool(round->messages, message->row, IS_POST);
}

static void
read_reply(Round *round, Message *reply, Copy *comments)
{
	Span body = span_of(text_of(round, reply, BODY));
	Message *post = reply->post = post_answered(round, reply);

	add_comments(round, reply, body, comments);
	if (!is_discussion(round, reply))
		return;
	reply->kind = reply_kind(&(ReplyText){
		.body = body,
		.sender = span_of(text_of(round, reply, SENDER)),
		.has_patch = reply->patch_count > 0,
		.is_from_author = have_same_author(round, reply, post),
		.is_direct = reply->parent == post,
		.is_on_part = db_get_bool(round->messages, post->row, IS_PART),
	});
	if (reply->kind == REPLY_COMMENT) {
		reply->next_review = post->first_review;
		post->first_review = reply;
	}
}

/*
 * The author answers a comment by writing anywhere below it. Its reviewer does
 * so by approving the post later.
 */
static void
mark_answered(const Round *round, const Message *message)
{
	for (Message *above = message->parent; above; above = above->parent)
		if (!above->answer && is_discussion(round, above) &&
		    above->kind == REPLY_COMMENT &&
		    have_same_author(round, message, above->post))
			above->answer = message;
	if (!is_discussion(round, message) || message->kind != REPLY_APPROVAL)
		return;
	for (Message *review = message->post->first_review; review;
	     review = review->next_review)
		if (!review->answer && review->row < message->row &&
		    have_same_author(round, message, review))
			review->answer = message;
}

static gboolean
add_replies(Db *db, const Round *round, GError **error)
{
	g_autoptr(Copy) copy =
		copy_new("COPY post_replies FROM STDIN (FORMAT binary)");

	for (int row = 0; row < PQntuples(round->messages); row++) {
		const Message *reply = &round->all[row];

		if (!is_discussion(round, reply) || reply->kind == REPLY_NOTICE)
			continue;

		gint64 answer =
			reply->answer ? number_of(round, reply->answer, ID) : 0;

		copy_add(copy,
			 DB_PARAMS(copy_int4(number_of(round, reply, ID)),
				   copy_int4(number_of(round, reply->post, ID)),
				   copy_int4(reply->kind == REPLY_COMMENT ?
						     MAX(reply->pinned, 1) :
						     0),
				   db_optional(answer != 0, copy_int4(answer)),
				   db_text(reply_kind_name(reply->kind))));
	}
	return copy_flush(copy, db, error);
}

static gboolean
add_tags(Db *db, const Round *round, GError **error)
{
	g_autoptr(GArray) replies = g_array_new(FALSE, FALSE, sizeof(Reply));

	for (int row = 0; row < PQntuples(round->messages); row++) {
		const Message *message = &round->all[row];

		if (!message->post)
			continue;

		Reply reply = {
			.id = (guint32)number_of(round, message, ID),
			.post = (guint32)number_of(round, message->post, ID),
			.sender = span_of(text_of(round, message, SENDER)),
			.body = span_of(text_of(round, message, BODY)),
			.has_patch = message->patch_count > 0,
		};

		g_array_append_val(replies, reply);
	}
	return given_tags_add(db, replies, error);
}

/* A reference that would make a loop is passed over. */
static void
find_parents(Round *round, guint32 start, guint32 end)
{
	g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);

	for (int row = (int)start; row < (int)end; row++)
		g_hash_table_insert(
			by_id,
			(gpointer)db_get_text(round->messages, row, MESSAGE_ID),
			&round->all[row]);
	for (int row = (int)start; row < (int)end; row++) {
		Message *message = &round->all[row];
		g_auto(GStrv) above =
			db_get_texts(round->messages, row, REFERENCES);

		for (guint i = g_strv_length(above);
		     i-- > 0 && !message->parent;) {
			Message *parent = g_hash_table_lookup(by_id, above[i]);
			const Message *top = parent;

			while (top && top != message)
				top = top->parent;
			if (!top)
				message->parent = parent;
			message->is_orphan |= !message->parent;
		}
	}
}

static gboolean
read_thread(gsize thread, guint worker, gpointer data,
	    G_GNUC_UNUSED GError **error)
{
	Round *round = data;
	guint32 start = ids_data(round->starts)[thread];
	guint32 end = ids_data(round->starts)[thread + 1];

	find_parents(round, start, end);
	for (guint32 row = start; row < end; row++)
		if (text_of(round, &round->all[row], BODY))
			read_reply(round, &round->all[row],
				   round->comments[worker]);
	for (guint32 row = start; row < end; row++)
		mark_answered(round, &round->all[row]);
	for (guint32 row = start; row < end; row++)
		for (int i = 0; i < round->all[row].patch_count; i++)
			g_clear_pointer(
				&round->parsed[round->all[row].first_patch + i],
				quotable_free);
	return TRUE;
}

static void
arrange(Round *round)
{
	g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
	int count = PQntuples(round->messages);

	for (int row = 0; row < count; row++) {
		round->all[row].row = row;
		g_hash_table_insert(
			by_id,
			GUINT_TO_POINTER(db_get_int(round->messages, row, ID)),
			&round->all[row]);
		if (row == 0 ||
		    db_get_int(round->messages, row, THREAD) !=
			    db_get_int(round->messages, row - 1, THREAD))
			ids_add(round->starts, (guint32)row);
	}
	ids_add(round->starts, (guint32)count);
	for (int row = PQntuples(round->patches); row-- > 0;) {
		Message *post = g_hash_table_lookup(
			by_id, GUINT_TO_POINTER(db_get_int(round->patches, row,
							   PATCH_MESSAGE)));

		post->first_patch = row;
		post->patch_count++;
	}
}

static gboolean
read_threads(Db *db, gpointer data, GError **error)
{
	static const char forget_sql[] =
		"WITH mine AS (SELECT id FROM messages WHERE thread_id = ANY ($1)),"
		" comments AS (DELETE FROM review_comments"
		"               WHERE message_id IN (SELECT id FROM mine)),"
		" replies AS (DELETE FROM post_replies WHERE message IN (SELECT id FROM mine)),"
		" tags AS (DELETE FROM given_tags"
		"           WHERE message_id IN (SELECT id FROM mine))"
		" DELETE FROM review_threads WHERE thread_id = ANY ($1)";
	const DbParam *threads = DB_PARAMS(ids_param(data));
	g_autoptr(PGresult) messages =
		db_query(db, messages_sql, threads, error);
	g_autoptr(PGresult) patches =
		messages ? db_query(db, patches_sql, threads, error) : NULL;
	if (!patches)
		return FALSE;

	g_autofree Message *all = g_new0(Message, PQntuples(messages));
	g_autofree Quotable **parsed = g_new0(Quotable *, PQntuples(patches));
	g_autoptr(Ids) starts = ids_new();
	g_autoptr(GPtrArray) copies =
		g_ptr_array_new_with_free_func((GDestroyNotify)copy_free);

	for (guint i = 0; i < parallel_workers(); i++)
		g_ptr_array_add(
			copies,
			copy_new(
				"COPY review_comments FROM STDIN (FORMAT binary)"));

	Round round = { messages, patches, all,
			starts,	  parsed,  (Copy **)copies->pdata };
	gboolean ok = db_exec(db, forget_sql, threads, error);

	arrange(&round);
	parallel_for(starts->len - 1, read_thread, &round, NULL);
	for (guint i = 0; ok && i < copies->len; i++)
		ok = copy_flush(copies->pdata[i], db, error);
	return ok && add_tags(db, &round, error) &&
	       add_replies(db, &round, error);
}

/*
 * A thread that has lost its patch is read too, to erase what was said of it.
 */
gboolean
reviews_queue(Db *db, const Ids *threads, GError **error)
{
	static const char sql[] =
		"INSERT INTO review_threads SELECT thread FROM unnest($1) thread"
		" WHERE (SELECT bool_or(has_patch) AND bool_or" MAY_BE_REPLY
		"          FROM messages WHERE thread_id = thread)"
		"    OR EXISTS (SELECT FROM messages m WHERE thread_id = thread"
		"         AND (EXISTS (SELECT FROM review_comments WHERE message_id = m.id OFFSET 0)"
		"           OR EXISTS (SELECT FROM post_replies WHERE message = m.id OFFSET 0)"
		"           OR EXISTS (SELECT FROM given_tags WHERE message_id = m.id OFFSET 0)))"
		" ON CONFLICT DO NOTHING";

	return threads->len == 0 ||
	       db_exec(db, sql, DB_PARAMS(ids_param(threads)), error);
}

static gboolean
read_round(Db *db, const Ids *threads, G_GNUC_UNUSED gpointer data,
	   GError **error)
{
	return mail_transaction(db, read_threads, (gpointer)threads, error);
}

gboolean
reviews_refresh(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT thread_id, (SELECT message_count FROM threads WHERE id = thread_id)"
		"  FROM review_threads ORDER BY thread_id";
	g_autoptr(PGresult) rows = db_query(db, sql, NULL, error);
	if (!rows || PQntuples(rows) == 0)
		return rows != NULL;

	g_autoptr(Ids) threads = ids_new();
	g_autoptr(Ids) messages = ids_new();
	Backlog backlog = { "reading reviews", threads, G_MAXUINT, messages,
			    MESSAGES_PER_ROUND };

	ids_add_column(threads, rows, 0);
	ids_add_column(messages, rows, 1);
	return backlog_drain(db, &backlog, read_round, NULL, error) &&
	       (threads->len < ANALYZE_AFTER_THREADS ||
		db_script(db, "ANALYZE review_comments, given_tags", error));
}
