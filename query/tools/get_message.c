/*
 * query/tools/get_message.c - one message, or one of its files, in full
 */
#include "common/error.h"
#include "query/tools/shared/mail.h"

#define MAX_REPLIES 100
#define DEFAULT_CHARACTERS 20000
#define MAX_CHARACTERS 200000
#define MAX_OFFSET 1000000000

#define RELATIVE_COLUMNS                                                       \
	"m.message_id, m.thread_id, " SQL_AUTHOR                               \
	" AS author, m.sent_at, m.subject"
#define RELATIVE_FIELDS                                                        \
	"{message_id:str thread_id:int author:str sent_at:str subject:str}"

static gboolean
put_headers(json_t *result, Db *db, const MailScope *scope, guint32 id,
	    GError **error)
{
	static const char sql[] =
		"SELECT " RELATIVE_COLUMNS
		", author_id, list, lists, archive_url,"
		"  parent_message_id AS in_reply_to, references_ids AS references,"
		"  subject_part AS \"part?\", subject_total AS \"parts?\","
		"  addresses_are_shown() AS addresses_shown,"
		"  (SELECT count(*) FROM messages WHERE sent_at < $1"
		"      AND parent_message_id = m.message_id) AS reply_count"
		"  FROM messages m WHERE id = $2";

	return result_put_query(result, db, sql,
				DB_PARAMS(db_time(scope->until), db_int(id)),
				error);
}

static gboolean
put_relatives(json_t *result, ToolCall *call, const MailScope *scope,
	      GError **error)
{
	static const char parent_sql[] =
		"SELECT " RELATIVE_COLUMNS
		" FROM messages m"
		" WHERE sent_at < $1 AND message_id = $2";
	static const char replies_sql[] =
		"SELECT " RELATIVE_COLUMNS
		" FROM messages m"
		" WHERE sent_at < $1 AND parent_message_id = $2"
		" ORDER BY " SQL_DATE_ORDER " OFFSET $3 LIMIT $4";
	g_autoptr(json_t) parents = json_array();
	gint64 offset = tool_arg_int(call, "reply_offset");

	if (!result_push_rows(
		    parents, call->db, parent_sql,
		    DB_PARAMS(db_time(scope->until),
			      db_text(json_get_text(result, "in_reply_to"))),
		    error))
		return FALSE;
	json_put(result, "parent",
		 json_array_size(parents) > 0 ?
			 json_incref(json_array_get(parents, 0)) :
			 json_null());

	if (offset + MAX_REPLIES < json_get_int(result, "reply_count"))
		tool_note(
			call,
			"There are more replies: give reply_offset %" G_GINT64_FORMAT
			".",
			offset + MAX_REPLIES);
	return result_push_rows(
		json_put_array(result, "replies"), call->db, replies_sql,
		DB_PARAMS(db_time(scope->until),
			  db_text(json_get_text(result, "message_id")),
			  db_int(offset), db_int(MAX_REPLIES)),
		error);
}

static gboolean
explain_no_file(const json_t *result, const char *filename, GError **error)
{
	static const char *const kinds[] = { "patches", "attachments" };
	g_autoptr(GString) names = g_string_new(NULL);
	const json_t *file;
	gsize i;

	for (gsize kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
		json_array_foreach(json_object_get(result, kinds[kind]), i,
				   file)
			g_string_append_printf(names, "%s\"%s\"",
					       names->len > 0 ? ", " : "",
					       json_get_text(file, "filename"));
	return fail(error, ANNALS_ERROR_NOT_FOUND,
		    "the message has no attachment \"%s\"\nhint: It has %s.",
		    filename, names->len > 0 ? names->str : "none");
}

static gint64
page_characters(const ToolCall *call)
{
	if (tool_has_arg(call, "limit"))
		return tool_arg_int(call, "limit");
	if (!call->for_person)
		return DEFAULT_CHARACTERS;
	return call->resident ? MAX_CHARACTERS : MAX_OFFSET;
}

static gboolean
put_text(json_t *result, ToolCall *call, guint32 id, GError **error)
{
	static const char sql[] =
		"SELECT substr(text, $4::integer + 1, $5::integer), length(text) FROM ("
		"  SELECT CASE WHEN $3 THEN body ELSE body_clean END FROM messages"
		"   WHERE id = $1 AND $2 IS NULL"
		"  UNION ALL SELECT content FROM patches"
		"   WHERE message_id = $1 AND filename = $2"
		"  UNION ALL SELECT content FROM attachments"
		"   WHERE message_id = $1 AND filename = $2) file(text)";
	const char *filename = tool_arg_text(call, "attachment");
	gint64 offset = tool_arg_int(call, "offset");
	gint64 limit = page_characters(call);
	g_autoptr(PGresult) rows =
		db_query(call->db, sql,
			 DB_PARAMS(db_int(id), db_text(filename),
				   db_bool(tool_arg_bool(call, "full_text")),
				   db_int(offset), db_int(limit)),
			 error);

	if (!rows)
		return FALSE;
	if (PQntuples(rows) == 0)
		return explain_no_file(result, filename, error);
	if (!db_get_text(rows, 0, 0))
		return fail(error, ANNALS_ERROR_INVALID,
			    "attachment \"%s\" is not text\n"
			    "hint: The list's archive has it: see archive_url.",
			    filename);

	gint64 total = db_get_int(rows, 0, 1);
	if (filename)
		json_put_text(result, "attachment", filename);
	json_put_int(result, "total_characters", total);
	page_put(call, result, (Page){ offset, limit, offset + limit < total });
	json_put_text(result, "text", db_get_text(rows, 0, 0));
	return TRUE;
}

static json_t *
get_message_run(ToolCall *call, GError **error)
{
	g_autoptr(json_t) alone = json_array();
	g_autoptr(Ids) ids = ids_new();
	json_t *result = json_push_object(alone);
	const PartsPage page = { tool_arg_int(call, "item_offset"),
				 tool_arg_int(call, "file_offset") };
	guint32 id = 0;
	MailScope scope;

	if (!mail_scope_read(&scope, call, error) ||
	    !mail_find_message(call, &scope, tool_arg_text(call, "message_id"),
			       &id, NULL, error))
		return NULL;

	ids_add(ids, id);
	if (!put_headers(result, call->db, &scope, id, error) ||
	    !put_relatives(result, call, &scope, error) ||
	    !result_put_parts(alone, call->db, &scope, ids, page, error) ||
	    !put_text(result, call, id, error))
		return NULL;
	return json_incref(result);
}

static void
get_message_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		  const json_t *result)
{
	const json_t *reply;
	gsize i;

	print_next_page(out, result);
	if (json_get_text(result, "attachment")) {
		print_field(out, STYLE_PLAIN, result, "text");
		return;
	}
	print_message(out, result);
	json_array_foreach(json_object_get(result, "replies"), i, reply) {
		if (i == 0)
			print_format(out, STYLE_PLAIN, "\nReplies:\n");
		print_format(out, STYLE_PLAIN, "  ");
		print_day(out, reply, "sent_at");
		print_format(out, STYLE_PLAIN, " %s ",
			     json_get_text(reply, "author"));
		print_field(out, STYLE_ID, reply, "message_id");
		print_format(out, STYLE_PLAIN, "\n");
	}
}

static const ToolParam get_message_params[] = {
	{ .name = "message_id",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "Its Message-ID." },
	{ .name = "attachment",
	  .type = PARAM_TEXT,
	  .placeholder = "FILE",
	  .help = "Read the patch or text attachment of this filename, not the body." },
	{ .name = "full_text",
	  .type = PARAM_BOOL,
	  .fallback = TRUE,
	  .help = "Keep quotes, inline diffs and signatures in the text." },
	{ .name = "offset",
	  .type = PARAM_INT,
	  .max = MAX_OFFSET,
	  .help = "How many characters to skip: a page's next_offset." },
	{ .name = "limit",
	  .type = PARAM_INT,
	  .min = 1,
	  .max = MAX_CHARACTERS,
	  .no_fallback = TRUE,
	  .help = "Most characters to return. Default: 20,000; on the command line, all." },
	{ .name = "reply_offset",
	  .type = PARAM_INT,
	  .max = G_MAXINT32,
	  .help = "How many replies to skip; 100 are listed." },
	{ .name = "item_offset",
	  .type = PARAM_INT,
	  .max = MAX_OFFSET,
	  .help = "How many patches, attachments and mentions to skip; 500 of each are listed." },
	{ .name = "file_offset",
	  .type = PARAM_INT,
	  .max = MAX_OFFSET,
	  .help = "How many files of each patch to skip; 500 are listed." },
	MAIL_UNTIL_PARAM,
	{ 0 }
};

const Tool get_message_tool = {
	.name = "get_message",
	.summary =
		"Read one message, or one of its patches or attachments, in full.",
	.description =
		"Gives the whole text in pages, with the message that it answers (parent; null if that is not stored), its direct replies and its files.",
	.example =
		"annals get-message 20240601.1234@example.org --attachment v2-0001-fix.patch",
	.params = get_message_params,
	.core = "message_id attachment offset list_page",
	.result =
		"message_id:str thread_id:int author:str author_id:int sent_at:str"
		" subject:str list:str lists:[str] archive_url:str? in_reply_to:str?"
		" references:[str] part?:int parts?:int parent:" RELATIVE_FIELDS
		"?"
		" addresses_shown:bool reply_count:int replies:[" RELATIVE_FIELDS
		"] " MESSAGE_PARTS_FIELDS
		" attachment?:str total_characters:int " PAGE_FIELDS "text:str",
	.paging = { .fields = "text",
		    .by_characters = TRUE,
		    .end_early = page_end_early },
	.run = get_message_run,
	.print = get_message_print,
};
