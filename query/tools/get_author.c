/*
 * query/tools/get_author.c - the get_author tool
 */
#include "query/tools/shared/extracts.h"

static gboolean
put_threads(json_t *result, ToolCall *call, const MailScope *scope, guint32 id,
	    GError **error)
{
	static const char sql[] =
		"SELECT thread_id, t.subject, their_messages,"
		"       t.message_count AS messages, first, last"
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
	if (!put_threads(result, call, &scope, id, error) ||
	    !extracts_put_of_author(result, call->db, scope.until, id, error))
		return NULL;
	return g_steal_pointer(&result);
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
	print_format(out, STYLE_PLAIN, "\n");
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
	  .help = "Only their threads on this list." },
	PAGE_PARAMS("threads", 15, 100),
	MAIL_UNTIL_PARAM,
	{ 0 }
};

const Tool get_author_tool = {
	.name = "get_author",
	.summary = "Show an author's names and the threads they wrote most in.",
	.description =
		"To find what they said on a topic, give search_threads an author.",
	.example = "annals get-author 'Pia Lindqvarn'",
	.params = get_author_params,
	.result = PERSON_FIELDS
	" names:[{name:str messages:int}] threads:[{thread_id:int subject:str"
	" their_messages:int messages:int first:str last:str}] " PAGE_FIELDS
		AUTHOR_EXTRACTS_FIELDS,
	.lists = (const ToolList[]){ { "names", NAMES_PER_PAGE }, { 0 } },
	.paging = PAGED("threads"),
	.run = get_author_run,
	.print = get_author_print,
};
