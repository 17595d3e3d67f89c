#include "indexer/extracts/reading.h"

#include "common/json/rows.h"
#include "common/json/write.h"
#include "indexer/extracts/lease.h"

#define PAGE_BYTES 48000
#define PAGE_MESSAGES 200

static gboolean
put_messages(json_t *object, Db *db, gint64 thread_id, gint64 offset,
	     gint64 text_offset, GError **error)
{
	static const char sql[] =
		"SELECT m.message_id, m.author_id,"
		"       (SELECT display_name FROM authors WHERE id = m.author_id) AS author, m.sent_at,"
		"       CASE WHEN m.subject_key <> t.subject_key OR m.message_id = t.root_message_id"
		"            THEN m.subject END AS subject, m.parent_message_id AS in_reply_to,"
		"       substr(m.body_clean, skip + 1, 8000) AS text,"
		"       length(m.body_clean) > skip + 8000 AS text_truncated,"
		"       CASE WHEN length(m.body_clean) > skip + 8000 THEN skip + 8000 END"
		"         AS \"next_text_offset?\","
		"       (SELECT coalesce(json_agg(json_build_object('filename', filename,"
		"           'paths', paths[:50], 'added', added, 'removed', removed) ORDER BY ord), '[]')"
		"          FROM patches WHERE message_id = m.id AND ord < 30) AS patches,"
		"       (SELECT coalesce(json_agg(a), '[]') FROM (SELECT kind, value FROM message_anchors"
		"         WHERE message_id = m.id ORDER BY 1, 2 LIMIT 30) a) AS anchors"
		"  FROM threads t, LATERAL (SELECT id, row_number() OVER (ORDER BY sent_at, is_reply,"
		"          subject_part NULLS FIRST, message_id) - 1 AS place"
		"          FROM messages WHERE thread_id = t.id ORDER BY 2 OFFSET $2 LIMIT $4) page"
		"  JOIN messages m USING (id),"
		"       LATERAL (SELECT CASE place WHEN $2 THEN $3::integer ELSE 0 END) s(skip)"
		" WHERE t.id = $1 ORDER BY place";
	g_autoptr(PGresult) rows = db_query(
		db, sql,
		DB_PARAMS(db_int(thread_id), db_int(offset),
			  db_int(text_offset), db_int(PAGE_MESSAGES + 1)),
		error);
	g_autoptr(GString) written = g_string_new(NULL);
	json_t *messages = json_put_array(object, "messages");
	int row = 0;

	if (!rows)
		return FALSE;
	for (; row < MIN(PQntuples(rows), PAGE_MESSAGES); row++) {
		g_autoptr(json_t) message = json_object();

		result_put_row(message, rows, row);
		json_write(written, message, JSON_REPAIRED);
		if (row > 0 && written->len > PAGE_BYTES)
			break;
		json_array_append(messages, message);
	}
	json_put(object, "next_offset",
		 row < PQntuples(rows) ? json_integer(offset + row) :
					 json_null());
	return TRUE;
}

gboolean
reading_put_thread(json_t *thread, Db *db, gint64 thread_id, GError **error)
{
	static const char sql[] =
		"SELECT id AS thread_id, subject, root_message_id, message_count, started_at,"
		"  last_at, extraction_state AS previously,"
		"  (SELECT json_agg(p) FROM (SELECT a.id AS author_id, a.display_name AS name,"
		"          count(*) AS messages FROM messages m JOIN authors a ON a.id = m.author_id"
		"    WHERE m.thread_id = t.id GROUP BY a.id ORDER BY 3 DESC, 1) p) AS participants,"
		"  json_build_object('features', (SELECT coalesce(json_agg(f), '[]') FROM"
		"      (SELECT id, slug, name, status FROM features WHERE id IN"
		"         (SELECT feature_id FROM feature_threads WHERE thread_id = t.id) ORDER BY id) f),"
		"    'decisions', (SELECT coalesce(json_agg(d), '[]') FROM (SELECT id, title, outcome"
		"       FROM decisions WHERE thread_id = t.id AND merged_into IS NULL ORDER BY id) d),"
		"    'positions', (SELECT count(*) FROM positions WHERE thread_id = t.id))"
		"    AS existing_extracts,"
		"  (SELECT coalesce(json_agg(s ORDER BY sent_at), '[]') FROM"
		"     (SELECT m.message_id, a.display_name AS author, rfc3339(m.sent_at) AS sent_at,"
		"             left(trim(substring(m.body_clean FROM '(?ni)^.*' || $2 || '.*$')), 300) AS line"
		"        FROM messages m JOIN authors a ON a.id = m.author_id"
		"       WHERE m.thread_id = t.id AND m.body_clean ~* $2"
		"       ORDER BY m.sent_at DESC LIMIT 12) s) AS status_signals"
		" FROM threads t WHERE id = $1";
	static const char signal[] =
		"\\m(?:committed|pushed|applied|reverted|reverting|rejected|returned with feedback)\\M";

	return result_put_query(thread, db, sql,
				DB_PARAMS(db_int(thread_id), db_text(signal)),
				error) &&
	       put_messages(thread, db, thread_id, 0, 0, error);
}

static json_t *
read_messages_run(ToolCall *call, GError **error)
{
	g_autoptr(json_t) result = json_object();
	Lease lease;

	json_put_int(result, "thread_id", tool_arg_int(call, "thread_id"));
	if (!lease_use(&lease, call, tool_arg_int(call, "thread_id"), error) ||
	    !put_messages(result, call->db, lease.thread_id,
			  tool_arg_int(call, "offset"),
			  tool_arg_int(call, "text_offset"), error))
		return NULL;
	return g_steal_pointer(&result);
}

const Tool read_messages_tool = {
	.name = "read_messages",
	.summary = "Read on in a leased thread.",
	.description =
		"A page holds about 48,000 bytes, and 8,000 characters of each message. It renews the lease.",
	.params =
		(const ToolParam[]){
			LEASE_TOKEN_PARAM,
			ID_PARAM("thread_id", "One of the lease's threads."),
			{ .name = "offset",
			  .type = PARAM_INT,
			  .required = TRUE,
			  .max = G_MAXINT32,
			  .help = "How many messages to skip: the last page's next_offset." },
			{ .name = "text_offset",
			  .type = PARAM_INT,
			  .max = 1 << 30,
			  .help = "Where to begin in the page's first message: its next_text_offset." },
			{ 0 } },
	.access = TOOL_READ_WRITE,
	.result = "thread_id:int " MESSAGES_FIELDS,
	.run = read_messages_run,
};
