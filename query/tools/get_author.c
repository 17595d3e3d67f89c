/*
 * query/tools/get_author.c - the get_author tool
 */
#include "query/tools/shared/extracts.h"
#include "query/tools/shared/series.h"

static gboolean
put_threads(json_t *result, ToolCall *call, const MailScope *scope, guint32 id,
	    GError **error)
{
	static const char sql[] =
		"SELECT thread_id, t.subject, their_messages,"
		"       t.message_count AS messages, first, last,"
		"       (SELECT message_id FROM messages WHERE thread_id = theirs.thread_id"
		"           AND author_id = $2 AND sent_at = last ORDER BY 1 LIMIT 1)"
		"  FROM (SELECT thread_id, count(*) AS their_messages,"
		"               min(sent_at) AS first, max(sent_at) AS last"
		"          FROM messages WHERE sent_at < $1 AND author_id = $2"
		"           AND ($3 IS NULL OR $3 = ANY (lists)) GROUP BY thread_id"
		"         ORDER BY 2 DESC, 4 DESC, 1 OFFSET $4 LIMIT $5 + 1) theirs,"
		"       LATERAL (SELECT * FROM threads_until($1)"
		"                 WHERE id = theirs.thread_id LIMIT 1) t"
		" ORDER BY their_messages DESC, last DESC, thread_id";
	gint64 offset = tool_arg_int(call, "offset");
	gint64 limit = tool_arg_int(call, "limit");
	json_t *threads = json_put_array(result, "threads");

	if (!result_push_rows(threads, call->db, sql,
			      DB_PARAMS(db_time(scope->until), db_int(id),
					db_text(scope->list), db_int(offset),
					db_int(limit)),
			      error))
		return FALSE;
	page_put(call, result,
		 (Page){ offset, limit,
			 json_array_remove(threads, (gsize)limit) == 0 });
	return TRUE;
}

/* clang-format off */
#define SQL_MESSAGE "m.message_id, m.thread_id, m.sent_at, m.subject"

/* The newest of the messages "m" that are the author's and meet a condition. */
#define SQL_NEWEST(condition) \
	" WHERE m.sent_at < $1 AND m.author_id = $2 AND ($3 IS NULL OR $3 = ANY (m.lists))" \
	"   AND " condition " ORDER BY m.sent_at DESC, m.subject_part DESC NULLS LAST," \
	"   m.message_id LIMIT $4"

static const struct {
	const char *key, *title, *sql;
} recent_lists[] = {
	{ "recent_messages", "Newest messages",
	  "SELECT " SQL_MESSAGE " FROM messages m" SQL_NEWEST("true") },
	{ "recent_series", "Newest series",
	  "SELECT v.*, (SELECT fate FROM series_fates($1) WHERE series_id = v.series_id)"
	  "  FROM (SELECT " SQL_MESSAGE ", v.series_id, v.version, v.label AS \"label?\","
	  "               v.parts, v.ours FROM messages m JOIN series_postings v ON v.message = m.id"
	  SQL_NEWEST("NOT v.is_suggestion AND NOT EXISTS (SELECT FROM series_versions later"
		     " WHERE later.series_id = v.series_id AND later.version > v.version"
		     "   AND later.author_id = $2 AND later.sent_at < $1 OFFSET 0)") ") v" },
	{ "recent_reviews", "Newest reviews",
	  "SELECT " SQL_MESSAGE ", post.message_id AS \"on\","
	  "       ARRAY(SELECT DISTINCT tag FROM given_tags WHERE message_id = m.id ORDER BY 1) AS tags,"
	  "       (SELECT count(*) FROM review_comments WHERE message_id = m.id) AS comments"
	  "  FROM messages m, LATERAL (SELECT message_id FROM messages p"
	  "        WHERE message_id = m.parent_message_id AND author_id <> $2 AND sent_at < $1"
	  "          AND (has_patch OR subject_part = 0 AND NOT is_reply) AND NOT EXISTS"
	  "              (SELECT FROM series_postings WHERE message = p.id AND is_suggestion)"
	  "       OFFSET 0) post"
	  SQL_NEWEST("m.is_reply") },
};
/* clang-format on */

static gboolean
put_recent(json_t *result, ToolCall *call, const MailScope *scope, guint32 id,
	   GError **error)
{
	const DbParam *params = DB_PARAMS(db_time(scope->until), db_int(id),
					  db_text(scope->list),
					  db_int(tool_arg_int(call, "recent")));

	for (gsize i = 0; i < G_N_ELEMENTS(recent_lists); i++)
		if (!result_push_rows(
			    json_put_array(result, recent_lists[i].key),
			    call->db, recent_lists[i].sql, params, error))
			return FALSE;
	return TRUE;
}

static gboolean
put_activity(json_t *result, ToolCall *call, const MailScope *scope, guint32 id,
	     GError **error)
{
	static const char sql[] =
		"SELECT to_char(sent_at AT TIME ZONE 'UTC', 'YYYY-MM') AS month,"
		"       count(*) AS messages, count(*) FILTER (WHERE has_patch) AS patches"
		"  FROM messages WHERE sent_at < $1 AND author_id = $2"
		"   AND ($3 IS NULL OR $3 = ANY (lists)) GROUP BY 1 ORDER BY 1";

	return !tool_arg_bool(call, "activity") ||
	       result_push_rows(json_put_array(result, "activity"), call->db,
				sql,
				DB_PARAMS(db_time(scope->until), db_int(id),
					  db_text(scope->list)),
				error);
}

static json_t *
get_author_run(ToolCall *call, GError **error)
{
	MailScope scope;
	guint32 id = 0;

	if (!mail_scope_read(&scope, call, error) ||
	    !roster_read_author(call, &scope, "author", &id, error))
		return NULL;

	g_autoptr(Roster) roster = roster_load(call->db, &scope, id, error);
	if (!roster)
		return NULL;

	g_autoptr(json_t) result = json_object();
	put_person(result, &g_array_index(roster->people, Person, 0));

	json_t *names = json_put_array(result, "names");
	for (int row = 0; row < PQntuples(roster->names); row++) {
		json_t *name = json_push_object(names);

		json_put_text(name, "name",
			      db_get_text(roster->names, row, ROSTER_NAME));
		json_put_int(name, "messages",
			     db_get_int(roster->names, row, ROSTER_COUNT));
	}
	if (!put_recent(result, call, &scope, id, error) ||
	    !put_activity(result, call, &scope, id, error) ||
	    !put_threads(result, call, &scope, id, error) ||
	    !extracts_put_of_author(result, call->db, scope.until, id, error))
		return NULL;
	return g_steal_pointer(&result);
}

static void
print_recent(Printer *out, const char *title, const json_t *messages)
{
	const json_t *message;
	gsize i;

	if (json_array_size(messages) > 0)
		print_format(out, STYLE_HEADING, "\n%s\n", title);
	json_array_foreach(messages, i, message) {
		const json_t *tags = json_object_get(message, "tags");

		print_format(out, STYLE_PLAIN, "  ");
		print_day(out, message, "sent_at");
		print_format(out, STYLE_PLAIN, " %s\n%13s",
			     json_get_text(message, "subject"), "");
		print_field(out, STYLE_ID, message, "message_id");
		if (json_get_text(message, "fate") || json_array_size(tags) > 0)
			print_format(out, STYLE_PLAIN, " ");
		if (json_is_false(json_object_get(message, "ours")))
			print_format(out, STYLE_FAINT, "another repository's");
		else
			print_field(out, STYLE_FAINT, message, "fate");
		print_names(out, STYLE_FAINT, tags);
		print_format(out, STYLE_PLAIN, "\n");
	}
}

static void
get_author_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		 const json_t *result)
{
	const json_t *item;
	gsize i;

	print_person(out, result);
	json_array_foreach(json_object_get(result, "names"), i, item)
		print_format(out, STYLE_PLAIN, "%8" G_GINT64_FORMAT " as %s\n",
			     json_get_int(item, "messages"),
			     json_get_text(item, "name"));
	json_array_foreach(json_object_get(result, "activity"), i, item)
		print_format(out, STYLE_PLAIN, "%8" G_GINT64_FORMAT " in %s\n",
			     json_get_int(item, "messages"),
			     json_get_text(item, "month"));
	for (i = 0; i < G_N_ELEMENTS(recent_lists); i++)
		print_recent(out, recent_lists[i].title,
			     json_object_get(result, recent_lists[i].key));
	print_format(out, STYLE_HEADING, "\nMost active in\n");
	json_array_foreach(json_object_get(result, "threads"), i, item) {
		print_format(out, STYLE_PLAIN,
			     "%8" G_GINT64_FORMAT " of %-5" G_GINT64_FORMAT,
			     json_get_int(item, "their_messages"),
			     json_get_int(item, "messages"));
		print_day(out, item, "last");
		print_format(out, STYLE_ID, " thread %" G_GINT64_FORMAT,
			     json_get_int(item, "thread_id"));
		print_format(out, STYLE_PLAIN, " %s\n",
			     json_get_text(item, "subject"));
	}
	print_next_page(out, result);
}

static const ToolParam get_author_params[] = {
	{ .name = "author",
	  .type = PARAM_TEXT,
	  .takes_id = TRUE,
	  .required = TRUE,
	  .positional = TRUE,
	  .max_bytes = MAX_AUTHOR_BYTES,
	  .help = "A name, or an id from search_authors." },
	{ .name = "list",
	  .type = PARAM_TEXT,
	  .placeholder = "NAME",
	  .help = "Only their mail on this list." },
	{ .name = "recent",
	  .type = PARAM_INT,
	  .max = 500,
	  .fallback = 5,
	  .help = "Most messages, series and reviews to list, of each." },
	{ .name = "activity",
	  .type = PARAM_BOOL,
	  .help = "Count their messages in each month, and those with a patch." },
	PAGE_PARAMS("threads", 15, 100),
	MAIL_UNTIL_PARAM,
	{ 0 }
};

#define MESSAGE_FIELDS "message_id:str thread_id:int sent_at:str subject:str"

const Tool get_author_tool = {
	.name = "get_author",
	.summary =
		"Show an author's names, newest messages, series and reviews, and main threads.",
	.description =
		"The threads are those that they wrote most in. A review is a reply to somebody else's patch or cover letter. For older messages, series and reviews, give until. To find what they said on a topic, give search_threads an author.",
	.example = "annals get-author 'Pia Lindqvarn'",
	.params = get_author_params,
	.result = PERSON_FIELDS
	" names:[{name:str messages:int}] recent_messages:[{" MESSAGE_FIELDS
	"}]"
	" recent_series:[{" MESSAGE_FIELDS
	" series_id:int version:int label?:str parts:int ours:bool fate:" FATE_TYPE
	"?}]"
	" recent_reviews:[{" MESSAGE_FIELDS
	" on:str tags:[str] comments:int}]"
	" activity?:[{month:str messages:int patches:int}]"
	" threads:[{thread_id:int message_id:str subject:str"
	" their_messages:int messages:int first:str last:str}] " PAGE_FIELDS
		AUTHOR_EXTRACTS_FIELDS,
	.lists = (const ToolList[]){ { "names", NAMES_PER_PAGE }, { 0 } },
	.paging = PAGED("threads"),
	.run = get_author_run,
	.print = get_author_print,
};
