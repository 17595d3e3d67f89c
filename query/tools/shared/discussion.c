#include "query/tools/shared/discussion.h"

gboolean
discussions_push(json_t *threads, Db *db, gint64 until, const char *sha,
		 GError **error)
{
	static const char sql[] =
		"WITH link AS MATERIALIZED (SELECT * FROM code_commit_threads l"
		"       WHERE sha = $2 AND via <> 'anchor' AND NOT EXISTS (SELECT FROM messages"
		"             WHERE message_id = l.message_id AND sent_at >= $1))"
		" SELECT l.thread_id, t.root_message_id, t.subject,"
		"        (SELECT count(*) FROM messages"
		"          WHERE thread_id = t.id AND sent_at < $1) AS messages,"
		"        l.message_id, l.via, l.method AS \"method?\","
		"        to_json(l.score) AS \"score?\""
		"   FROM (SELECT DISTINCT ON (thread_id) * FROM link l"
		"          ORDER BY thread_id, " SQL_LINK_ORDER
		") l"
		"   JOIN threads t ON t.id = l.thread_id WHERE t.started_at < $1"
		"  ORDER BY " SQL_LINK_ORDER
		", (SELECT min(rank) FROM commit_patches"
		"           WHERE sha = $2 AND message_id = l.message_id) = 1 DESC,"
		"           messages DESC, t.started_at DESC";

	return result_push_rows(threads, db, sql,
				DB_PARAMS(db_time(until), db_text(sha)), error);
}

void
print_link(Printer *out, const json_t *link)
{
	const char *via = json_get_text(link, "via");
	const char *method = json_get_text(link, "method");

	print_format(out, STYLE_FAINT, "(%s%s%s)",
		     g_str_equal(via, "anchor") ? "mention" : via,
		     method ? ", " : "", method ? method : "");
}

void
print_discussion(Printer *out, const char *indent, const json_t *thread)
{
	gint64 messages = json_get_int(thread, "messages");

	print_format(out, STYLE_PLAIN, "%sThread:    %s ", indent,
		     json_get_text(thread, "subject"));
	print_link(out, thread);
	print_format(out, STYLE_PLAIN,
		     "\n%s           %" G_GINT64_FORMAT " message%s from ",
		     indent, messages, messages == 1 ? "" : "s");
	print_field(out, STYLE_ID, thread, "root_message_id");
	print_format(out, STYLE_PLAIN, "\n");
}
