/*
 * query/tools/get_author.c - search_authors and get_author
 */
#include "common/tool/lists.h"
#include "query/extracts/known.h"
#include "query/mail/print.h"
#include "query/mail/results.h"
#include "query/mail/roster.h"

#define PERSON_FIELDS                                                          \
	"author_id:int name:str messages:int first_seen:str last_seen:str"

/* A robot's address sends under the name of everyone whom it speaks for. */
#define NAMES_PER_PAGE 100

static void
put_person(json_t *object, const Person *person)
{
	json_put_int(object, "author_id", person->id);
	json_put_text(object, "name", person->name);
	json_put_int(object, "messages", person->messages);
	json_put_time(object, "first_seen", person->first_seen);
	json_put_time(object, "last_seen", person->last_seen);
}

static void
print_person(Printer *out, const json_t *person)
{
	gint64 messages = json_get_int(person, "messages");

	print_format(out, STYLE_ID, "author %" G_GINT64_FORMAT " ",
		     json_get_int(person, "author_id"));
	print_field(out, STYLE_HEADING, person, "name");
	print_format(out, STYLE_FAINT, ", %" G_GINT64_FORMAT " message%s, ",
		     messages, messages == 1 ? "" : "s");
	print_day(out, person, "first_seen");
	print_format(out, STYLE_FAINT, " to ");
	print_day(out, person, "last_seen");
	print_format(out, STYLE_PLAIN, "\n");
}

static void
push_match(json_t *authors, const Roster *roster, const Person *person)
{
	json_t *author = json_push_object(authors);

	put_person(author, person);

	json_t *others = json_put_array(author, "other_names");
	for (int row = person->first_row; row < person->end_row; row++) {
		const char *name = db_get_text(roster->names, row, ROSTER_NAME);

		if (!g_str_equal(name, person->name))
			json_array_append_new(others, json_text(name));
	}
}

static json_t *
search_authors_run(ToolCall *call, GError **error)
{
	MailScope scope;

	if (!mail_scope_read(&scope, call, UNTIL_EXCLUDED, error))
		return NULL;

	g_autoptr(Roster) roster =
		roster_find(call, &scope, tool_arg_text(call, "query"), error);
	if (!roster)
		return NULL;

	g_autoptr(json_t) result = json_object();
	gint64 offset = tool_arg_int(call, "offset");
	gint64 end =
		MIN(offset + tool_arg_int(call, "limit"), roster->people->len);

	result_put_page(result, offset, end - offset,
			end < roster->people->len);

	json_t *authors = json_put_array(result, "authors");
	for (gint64 i = offset; i < end; i++)
		push_match(authors, roster,
			   &g_array_index(roster->people, Person, i));
	if (!extracts_count_positions(authors, call->db, scope.until, error))
		return NULL;
	return g_steal_pointer(&result);
}

static void
search_authors_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		     const json_t *result)
{
	const json_t *authors = json_object_get(result, "authors"), *author;
	gsize i;

	json_array_foreach(authors, i, author) {
		const json_t *others = json_object_get(author, "other_names");

		print_person(out, author);
		if (json_array_size(others) > 0) {
			print_format(out, STYLE_PLAIN, "  also ");
			print_names(out, STYLE_PLAIN, others);
			print_format(out, STYLE_PLAIN, "\n");
		}
	}
	if (json_array_size(authors) == 0)
		print_aside(out, "no author matches");
	print_next_page(out, result);
}

static const ToolParam search_authors_params[] = {
	{ .name = "query",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .max_bytes = MAX_AUTHOR_BYTES,
	  .help = "A name or a part of one. Case, accents and small slips do not matter." },
	{ .name = "limit",
	  .type = PARAM_INT,
	  .min = 1,
	  .max = 50,
	  .fallback = 10,
	  .letter = 'n',
	  .help = "Most authors to return." },
	OFFSET_PARAM("authors"),
	LIST_PAGE_PARAM,
	MAIL_UNTIL_PARAM,
	{ 0 }
};

const Tool search_authors_tool = {
	.name = "search_authors",
	.summary = "Find the people on the lists by name.",
	.description =
		"Gives the ids that other tools take as an author, where a name is ambiguous.",
	.example = "annals search-authors lindqvarn",
	.params = search_authors_params,
	.result =
		"offset:int next_offset:int?"
		" authors:[{" PERSON_FIELDS
		" other_names:[str] positions:int}]" LIST_PAGE_FIELDS,
	.lists = (const ToolList[]){ { "authors.other_names", NAMES_PER_PAGE },
				     { 0 } },
	.run = search_authors_run,
	.print = search_authors_print,
};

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
	result_put_page(result, offset, limit,
			json_array_remove(threads, (gsize)limit) == 0);
	return TRUE;
}

static json_t *
get_author_run(ToolCall *call, GError **error)
{
	MailScope scope;
	guint32 id = 0;

	if (!mail_scope_read(&scope, call, UNTIL_EXCLUDED, error) ||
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
	{ .name = "limit",
	  .type = PARAM_INT,
	  .min = 1,
	  .max = 100,
	  .fallback = 15,
	  .letter = 'n',
	  .help = "Most threads to return." },
	OFFSET_PARAM("threads"),
	LIST_PAGE_PARAM,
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
	" their_messages:int messages:int first:str last:str}] offset:int"
	" next_offset:int? " AUTHOR_EXTRACTS_FIELDS LIST_PAGE_FIELDS,
	.lists = (const ToolList[]){ { "names", NAMES_PER_PAGE }, { 0 } },
	.run = get_author_run,
	.print = get_author_print,
};
