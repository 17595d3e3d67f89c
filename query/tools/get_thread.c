/*
 * query/tools/get_thread.c - a thread's messages, by date or as a tree
 */
#include "common/error.h"
#include "common/tool/budget.h"
#include "query/mail/quotes.h"
#include "query/mail/reply_tree.h"
#include "query/tools/shared/discussion.h"
#include "query/tools/shared/extracts.h"

#define TEXT_CHARACTERS 6000
#define OUTLINE_PER_PAGE 5000

/* About what a message takes in a result, beside its text. */
#define FIELDS_BYTES 700

typedef struct {
	MailScope scope;
	guint32 thread_id;
	guint32 message; /* that the caller named, or 0 */
	gint64 offset, limit;
	gboolean is_tree; /* the order of the page */
	ReplyTree *tree;  /* loaded if that or the outline needs it */
} Reading;

static gboolean
find_thread(Reading *reading, ToolCall *call, GError **error)
{
	const char *start_at = tool_arg_text(call, "start_at");
	const char *name =
		start_at ? start_at : tool_arg_text(call, "message_id");
	guint32 named = 0;

	if (!name && !tool_has_arg(call, "thread_id"))
		return fail(
			error, ANNALS_ERROR_USAGE,
			"no thread is named\n"
			"hint: Give thread_id, or the message_id of any of its messages.");
	if (tool_has_arg(call, "thread_id") &&
	    !mail_find_thread(call, &reading->scope,
			      tool_arg_int(call, "thread_id"), &named, error))
		return FALSE;

	/* What stands alone on a command line may be either. */
	guint64 number = 0;
	if (name && !named && call->for_person &&
	    g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT32, &number, NULL))
		return mail_find_thread(call, &reading->scope, (gint64)number,
					&reading->thread_id, error);

	reading->thread_id = named;
	if (name &&
	    !mail_find_message(call, &reading->scope, name, &reading->message,
			       &reading->thread_id, error))
		return FALSE;
	if (named && named != reading->thread_id)
		return fail(error, ANNALS_ERROR_INVALID,
			    "message \"%s\" is in thread %u, not %u\n"
			    "hint: Leave thread_id out.",
			    name, reading->thread_id, named);
	return TRUE;
}

static gboolean
put_summary(json_t *result, const Reading *reading, Db *db, GError **error)
{
	static const char sql[] =
		"SELECT id AS thread_id, list,"
		"  ARRAY(SELECT DISTINCT unnest(lists) FROM messages"
		"         WHERE thread_id = t.id AND sent_at < $1 ORDER BY 1) AS lists,"
		"  subject, root_message_id, started_at, last_at, message_count,"
		"  participant_count, (SELECT archive_url FROM messages"
		"                       WHERE message_id = t.root_message_id)"
		"  FROM threads_until($1) t WHERE id = $2";
	gint64 until = reading->scope.until;

	return result_put_query(
		       result, db, sql,
		       DB_PARAMS(db_time(until), db_int(reading->thread_id)),
		       error) &&
	       extracts_put_of_thread(result, db, until, error);
}

static gboolean
put_commits(json_t *result, Db *db, gint64 until, GError **error)
{
	static const char fate_sql[] =
		"SELECT fate FROM thread_fates($1) WHERE thread_id = $2";
	static const char commits_sql[] =
		"WITH link AS MATERIALIZED"
		"     (SELECT * FROM code_commit_threads WHERE thread_id = $2)"
		" SELECT c.sha, " SQL_DAY("c.committed_at") " AS date, c.branch,"
		"        c.subject, l.message_id, " SQL_LINK
		"   FROM (SELECT DISTINCT ON (sha) l.* FROM link l"
		"           JOIN messages m USING (message_id) WHERE m.sent_at < $1"
		"          ORDER BY sha, " SQL_LINK_ORDER ") l"
		"   JOIN code_commits c USING (sha) WHERE c.committed_at < $1"
		"  ORDER BY l.via = 'anchor', c.committed_at, c.addr";
	const DbParam *params = DB_PARAMS(
		db_time(until), db_int(json_get_int(result, "thread_id")));

	return result_put_query(result, db, fate_sql, params, error) &&
	       result_push_rows(json_put_array(result, "commits"), db,
				commits_sql, params, error);
}

/* A message that the first page holds is best read with what precedes it. */
static void
open_at(json_t *result, Reading *reading, ToolCall *call, gint64 position,
	gsize bytes_so_far)
{
	json_put_int(result, "position", position);
	if (!tool_has_arg(call, "offset") &&
	    (tool_has_arg(call, "start_at") || position >= reading->limit ||
	     bytes_so_far > budget_room(call) / 2))
		reading->offset = position;
}

static gboolean
open_at_message(json_t *result, Reading *reading, ToolCall *call,
		GError **error)
{
	static const char sql[] =
		"SELECT n - 1, bytes FROM (SELECT id, row_number() OVER by_date AS n,"
		"    sum($5 + least($6, octet_length(CASE WHEN $4 THEN body ELSE body_clean END)))"
		"       OVER by_date::bigint AS bytes"
		"    FROM messages m WHERE sent_at < $1 AND thread_id = $2"
		"  WINDOW by_date AS (ORDER BY " SQL_DATE_ORDER
		")) numbered"
		" WHERE id = $3";
	g_autoptr(PGresult) rows = db_query(
		call->db, sql,
		DB_PARAMS(db_time(reading->scope.until),
			  db_int(reading->thread_id), db_int(reading->message),
			  db_bool(tool_arg_bool(call, "full_text")),
			  db_int(FIELDS_BYTES), db_int(TEXT_CHARACTERS)),
		error);
	if (!rows)
		return FALSE;

	open_at(result, reading, call, db_get_int(rows, 0, 0),
		(gsize)db_get_int(rows, 0, 1));
	return TRUE;
}

static void
open_tree_at_message(json_t *result, Reading *reading, ToolCall *call)
{
	guint position;

	if (ids_find(reading->tree->messages, reading->message, &position))
		open_at(result, reading, call, position,
			(gsize)position * FIELDS_BYTES);
}

/* clang-format off */

/* The columns of a page, of which restore_quotes() needs the second. */
#define SQL_MESSAGE \
	"m.id AS _id, CASE WHEN $5 AND NOT $3 THEN m.body END AS _body, m.message_id," \
	" m.author_id, " SQL_AUTHOR " AS author, m.sent_at, m.subject," \
	" m.parent_message_id AS in_reply_to, m.lists, m.archive_url," \
	" left(text, $4::integer) AS text, length(text) > $4 AS text_truncated"
#define SQL_TEXT "left(CASE WHEN $3 THEN m.body ELSE m.body_clean END, $4::integer + 1) text"

/* The messages "m" of a ReplyTree, in the order of "n". */
#define SQL_TREE(messages, depths) \
	"unnest(" messages ", " depths ") WITH ORDINALITY node(id, depth, n), LATERAL" \
	" (SELECT * FROM messages WHERE id = node.id AND thread_id = $2 OFFSET 0) m"

static const char by_date_sql[] =
	"SELECT " SQL_MESSAGE
	"  FROM (SELECT * FROM messages m WHERE sent_at < $1 AND thread_id = $2"
	"         ORDER BY " SQL_DATE_ORDER " OFFSET $6 LIMIT $7) m, " SQL_TEXT
	" ORDER BY " SQL_DATE_ORDER;

static const char as_tree_sql[] =
	"SELECT " SQL_MESSAGE ", depth,"
	"       (SELECT json_build_object('author', " SQL_AUTHOR ", 'subject', subject)"
	"          FROM messages m WHERE sent_at < $1 AND message_id = parent_id) AS \"parent?\""
	"  FROM " SQL_TREE("$6", "$7") ", coalesce(m.parent_message_id) parent_id, " SQL_TEXT
	" ORDER BY n";

static const char outline_sql[] =
	"SELECT message_id, " SQL_AUTHOR " AS author, " SQL_DAY("sent_at") " AS date,"
	"       subject, depth FROM " SQL_TREE("$3", "$4") " ORDER BY n";

static const char series_sql[] =
	"SELECT series_id, m.message_id, " SQL_DAY("m.sent_at") " AS date, m.subject,"
	"       version, label AS \"label?\", parts"
	"  FROM messages m JOIN series_postings v ON v.message = m.id"
	" WHERE m.sent_at < $1 AND m.thread_id = $2 AND NOT is_suggestion"
	" ORDER BY " SQL_DATE_ORDER ", v.id";

/* clang-format on */

static gboolean
put_outline(json_t *result, const Reading *reading, Db *db, GError **error)
{
	return result_push_rows(json_put_array(result, "outline"), db,
				outline_sql,
				DB_PARAMS(db_time(reading->scope.until),
					  db_int(reading->thread_id),
					  ids_param(reading->tree->messages),
					  ids_param(reading->tree->depths)),
				error);
}

static gboolean
put_series(json_t *result, const Reading *reading, Db *db, GError **error)
{
	return result_push_rows(json_put_array(result, "series"), db,
				series_sql,
				DB_PARAMS(db_time(reading->scope.until),
					  db_int(reading->thread_id)),
				error);
}

static DbParam
page_param(const Reading *reading, const Ids *ids)
{
	return ids_round(ids, (guint)MIN(reading->offset, ids->len),
			 (guint)reading->limit);
}

static void
restore_quotes(json_t *messages, const PGresult *rows, guint count)
{
	for (int row = 0; row < PQntuples(rows); row++) {
		json_t *message = json_array_get(messages, (gsize)row);
		const char *body = db_get_text(rows, row, 1);
		g_autofree char *text =
			body ? quotes_restore(
				       span_of(json_get_text(message, "text")),
				       span_of(body), count) :
			       NULL;

		if (text)
			json_put_text(message, "text", text);
	}
}

static gboolean
put_messages(json_t *result, const Reading *reading, ToolCall *call,
	     GError **error)
{
	const ReplyTree *tree = reading->is_tree ? reading->tree : NULL;
	gint64 quoted = tool_arg_int(call, "quoted_lines");
	g_autoptr(PGresult) rows =
		db_query(call->db, tree ? as_tree_sql : by_date_sql,
			 DB_PARAMS(db_time(reading->scope.until),
				   db_int(reading->thread_id),
				   db_bool(tool_arg_bool(call, "full_text")),
				   db_int(TEXT_CHARACTERS), db_bool(quoted > 0),
				   tree ? page_param(reading, tree->messages) :
					  db_int(reading->offset),
				   tree ? page_param(reading, tree->depths) :
					  db_int(reading->limit)),
			 error);
	if (!rows)
		return FALSE;

	int count = PQntuples(rows);
	page_put(call, result,
		 (Page){ reading->offset, count,
			 reading->offset + count <
				 json_get_int(result, "message_count") });

	json_t *messages = json_put_array(result, "messages");
	g_autoptr(Ids) ids = ids_new();
	ids_add_column(ids, rows, 0);
	result_push_all(messages, rows);
	restore_quotes(messages, rows, (guint)quoted);
	return result_put_parts(messages, call->db, &reading->scope, ids,
				(PartsPage){ 0 }, error);
}

static json_t *
get_thread_run(ToolCall *call, GError **error)
{
	g_autoptr(json_t) result = json_object();
	g_auto(ReplyTree) tree = { 0 };
	gboolean has_outline = tool_arg_bool(call, "outline");
	Reading reading = { .offset = tool_arg_int(call, "offset"),
			    .limit = tool_arg_int(call, "limit"),
			    .is_tree = tool_arg_bool(call, "tree"),
			    .tree = &tree };

	if (!mail_scope_read(&reading.scope, call, error) ||
	    !find_thread(&reading, call, error) ||
	    !put_summary(result, &reading, call->db, error) ||
	    !put_commits(result, call->db, reading.scope.until, error) ||
	    ((reading.is_tree || has_outline) &&
	     !reply_tree_load(&tree, call->db, reading.scope.until,
			      reading.thread_id, error)))
		return NULL;
	if (reading.is_tree)
		open_tree_at_message(result, &reading, call);
	else if (reading.message &&
		 !open_at_message(result, &reading, call, error))
		return NULL;
	if (!put_messages(result, &reading, call, error) ||
	    (reading.is_tree &&
	     !put_series(result, &reading, call->db, error)) ||
	    (has_outline && !put_outline(result, &reading, call->db, error)))
		return NULL;
	return g_steal_pointer(&result);
}

static void
get_thread_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		 const json_t *result)
{
	gint64 offset = json_get_int(result, "offset");
	const json_t *commit, *message;
	gsize i;

	print_thread_title(out, result);
	print_format(out, STYLE_FAINT, " (");
	print_names(out, STYLE_FAINT, json_object_get(result, "lists"));
	print_format(out, STYLE_FAINT, ")");
	print_format(out, STYLE_PLAIN, "\n");
	json_array_foreach(json_object_get(result, "commits"), i, commit) {
		print_link(out, commit);
		print_format(out, STYLE_PLAIN, " ");
		print_commit_line(out, commit);
	}

	json_array_foreach(json_object_get(result, "outline"), i, message)
		print_format(out, STYLE_PLAIN, "%s %*s%s: %s\n",
			     json_get_text(message, "date"),
			     (int)json_get_int(message, "depth"), "",
			     json_get_text(message, "author"),
			     json_get_text(message, "subject"));
	json_array_foreach(json_object_get(result, "messages"), i, message) {
		print_format(out, STYLE_PLAIN, "\n");
		print_format(out, STYLE_HUNK,
			     "--- %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT,
			     offset + (gint64)i + 1,
			     json_get_int(result, "message_count"));
		print_format(out, STYLE_PLAIN, "\n");
		print_message(out, message);
		if (json_get_bool(message, "text_truncated"))
			print_format(
				out, STYLE_PLAIN,
				"[cut: annals get-message shows it all]\n");
	}
	print_next_page(out, result);
}

static const ToolParam get_thread_params[] = {
	{ .name = "message_id",
	  .type = PARAM_TEXT,
	  .positional = TRUE,
	  .help = "Any of its messages. Without offset, the page holds that message." },
	{ .name = "thread_id",
	  .type = PARAM_INT,
	  .min = 1,
	  .strict = TRUE,
	  .no_fallback = TRUE,
	  .help = "The thread, in place of message_id." },
	{ .name = "start_at",
	  .type = PARAM_TEXT,
	  .placeholder = "ID",
	  .help = "Like message_id, but the page begins with that message." },
	{ .name = "offset",
	  .type = PARAM_INT,
	  .max = G_MAXINT32,
	  .no_fallback = TRUE,
	  .help = "How many messages to skip: a page's next_offset." },
	{ .name = "limit",
	  .type = PARAM_INT,
	  .min = 1,
	  .max = 100,
	  .fallback = 30,
	  .letter = 'n',
	  .help = "Most messages to return." },
	{ .name = "full_text",
	  .type = PARAM_BOOL,
	  .help = "Keep quotes, inline diffs and signatures in the text." },
	{ .name = "quoted_lines",
	  .type = PARAM_INT,
	  .max = 20,
	  .help = "Keep the last so many lines of each quote that the sender answers." },
	{ .name = "tree",
	  .type = PARAM_BOOL,
	  .help = "Put each reply after the message that it answers, not in order of date, and list the series posted in the thread." },
	{ .name = "outline",
	  .type = PARAM_BOOL,
	  .help = "Also list all messages as a tree, without their text." },
	MAIL_UNTIL_PARAM,
	{ 0 }
};

const Tool get_thread_tool = {
	.name = "get_thread",
	.summary = "Read a thread's messages, oldest first.",
	.description =
		"Each message has its sender's own words, up to 6,000 characters, and lists its patches, attachments and mentions. get_message reads a cut message or list, a patch or an attachment in full. \"commits\" are those that came from the thread, or that it only mentions.",
	.example = "annals get-thread 20240601.1234@example.org",
	.params = get_thread_params,
	.core = "message_id thread_id offset list_page",
	.result =
		"thread_id:int list:str lists:[str] subject:str root_message_id:str"
		" started_at:str last_at:str message_count:int participant_count:int"
		" archive_url:str? position?:int " PAGE_FIELDS
		"fate?:" FATE_TYPE
		" commits:[{sha:str date:str branch:str subject:str message_id:str " LINK_FIELDS
		"}]" THREAD_EXTRACTS_FIELDS " outline?:[{" POSTED_FIELDS
		" subject:str depth:int}]"
		" series?:[{series_id:int message_id:str date:str subject:str version:int"
		" label?:str parts:int}]"
		" messages:[{message_id:str author_id:int author:str sent_at:str"
		" subject:str in_reply_to:str? lists:[str] archive_url:str? text:str"
		" text_truncated:bool depth?:int parent?:{author:str subject:str} " MESSAGE_PARTS_FIELDS
		"}]",
	.lists = (const ToolList[]){ { "commits", LIST_PAGE_SIZE },
				     { "outline", OUTLINE_PER_PAGE },
				     { "series", LIST_PAGE_SIZE },
				     { "extracts.features", LIST_PAGE_SIZE },
				     { "extracts.decisions", LIST_PAGE_SIZE },
				     { "extracts.positions", LIST_PAGE_SIZE },
				     { 0 } },
	.paging = PAGED("messages"),
	.run = get_thread_run,
	.print = get_thread_print,
};
