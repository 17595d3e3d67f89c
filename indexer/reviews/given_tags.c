#include "indexer/reviews/given_tags.h"

#include "common/db/ids.h"
#include "common/mail/raw.h"
#include "indexer/mail/rule_book.h"
#include "indexer/reviews/sender.h"
#include "indexer/reviews/tags.h"

typedef struct {
	Db *db;
	RuleBook *book; /* once it is needed */

	/* The columns of what is found. */
	Ids *replies, *posts, *for_series, *conditional;
	GPtrArray *keys, *names;
} Batch;

/* A reply as it was sent, since the stored body hides the addresses. */
typedef struct {
	gboolean is_loaded;
	char *body, *address; /* either is NULL if it is not known */
} Original;

static void
original_clear(Original *original)
{
	g_free(original->body);
	g_free(original->address);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Original, original_clear)

static gboolean
original_load(Original *original, Batch *batch, guint32 message, GError **error)
{
	static const char sql[] =
		"SELECT r.packed, r.profile, m.list, s.address"
		"  FROM messages m JOIN raw_messages r USING (id)"
		"  JOIN senders s ON s.id = m.sender_id WHERE m.id = $1";

	if (!batch->book && !(batch->book = rule_book_open(batch->db, error)))
		return FALSE;

	g_autoptr(PGresult) rows =
		db_query(batch->db, sql, DB_PARAMS(db_int(message)), error);
	g_autoptr(GBytes) raw =
		rows && PQntuples(rows) ? raw_unpack(rows, 0, 0) : NULL;

	original->is_loaded = TRUE;
	if (raw) {
		original->address = g_strdup(db_get_text(rows, 0, 3));
		original->body = mail_body_with_addresses(
			rule_book_get(batch->book, db_get_text(rows, 0, 1),
				      db_get_text(rows, 0, 2)),
			g_bytes_get_data(raw, NULL), g_bytes_get_size(raw));
	}
	return rows != NULL;
}

/* Whether the sender's address follows the start of the tag, unquoted. */
static gboolean
has_senders_address(const Original *original, const ReviewTag *tag)
{
	g_autofree char *start = span_dup(tag->start);

	for (Span rest = span_of(original->address ? original->body : "");
	     rest.size; span_take_line(&rest)) {
		Span line = span_first_line(rest);
		const char *at =
			span_starts(line, ">") ?
				NULL :
				span_find(
					span_head(rest,
						  line.size + tag->start.size),
					start);

		if (at &&
		    text_starts_with_address(
			    span_between(at + tag->start.size, span_end(rest)),
			    original->address))
			return TRUE;
	}
	return FALSE;
}

static gboolean
add_reply(Batch *batch, const Reply *reply, GError **error)
{
	g_autoptr(GArray) tags =
		review_tags_find(reply->body, reply->has_patch);
	g_auto(Original) original = { 0 };

	for (guint i = 0; i < tags->len; i++) {
		const ReviewTag *tag = &g_array_index(tags, ReviewTag, i);

		if (!g_str_equal(tag->key, FIXES_KEY) &&
		    !names_agree(tag->name, reply->sender)) {
			if (!tag->start.size)
				continue;
			if (!original.is_loaded &&
			    !original_load(&original, batch, reply->id, error))
				return FALSE;
			if (!has_senders_address(&original, tag))
				continue;
		}
		ids_add(batch->replies, reply->id);
		ids_add(batch->posts, reply->post);
		ids_add(batch->for_series, tag->is_for_series != 0);
		ids_add(batch->conditional, tag->is_conditional != 0);
		g_ptr_array_add(batch->keys, g_strdup(tag->key));
		g_ptr_array_add(
			batch->names,
			span_dup(tag->name.size ? tag->name : reply->sender));
	}
	return TRUE;
}

static gboolean
save(const Batch *batch, GError **error)
{
	static const char sql[] =
		"INSERT INTO given_tags"
		" SELECT t.reply, p.id, bool_or(p.via_cover), t.tag, t.name,"
		"        bool_or(t.conditional = 1)"
		"   FROM unnest($1, $2, $3, $4, $5, $6)"
		"        t(reply, post, for_series, conditional, tag, name), LATERAL ("
		"     SELECT id, false FROM patches WHERE message_id = t.post"
		"     UNION ALL"
		"     SELECT patch_id, true FROM series_version_parts WHERE version_id = ANY (ARRAY("
		"       SELECT version_id FROM series_members"
		"        WHERE message = t.post AND t.for_series = 1"
		"       UNION ALL"
		"       SELECT id FROM series_postings WHERE message = t.post"
		"          AND NOT EXISTS (SELECT FROM patches WHERE message_id = t.post)))"
		"   ) p(id, via_cover)"
		"  GROUP BY t.reply, p.id, t.tag, t.name";

	return batch->replies->len == 0 ||
	       db_exec(batch->db, sql,
		       DB_PARAMS(ids_param(batch->replies),
				 ids_param(batch->posts),
				 ids_param(batch->for_series),
				 ids_param(batch->conditional),
				 texts_param(batch->keys),
				 texts_param(batch->names)),
		       error);
}

static void
batch_clear(Batch *batch)
{
	g_clear_pointer(&batch->book, rule_book_free);
	g_array_unref(batch->replies);
	g_array_unref(batch->posts);
	g_array_unref(batch->for_series);
	g_array_unref(batch->conditional);
	g_ptr_array_unref(batch->keys);
	g_ptr_array_unref(batch->names);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)

gboolean
given_tags_add(Db *db, const GArray *replies, GError **error)
{
	g_auto(Batch) batch = {
		.db = db,
		.replies = ids_new(),
		.posts = ids_new(),
		.for_series = ids_new(),
		.conditional = ids_new(),
		.keys = g_ptr_array_new_with_free_func(g_free),
		.names = g_ptr_array_new_with_free_func(g_free),
	};

	for (guint i = 0; i < replies->len; i++)
		if (!add_reply(&batch, &g_array_index(replies, Reply, i),
			       error))
			return FALSE;
	return save(&batch, error);
}
