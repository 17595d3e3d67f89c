#include "query/tools/shared/mail.h"

#include "common/model/embeddings.h"

const char *const search_modes[] = { "hybrid", "fulltext", "semantic", NULL };

void
mode_fetch(ToolCall *call, const char *argument)
{
	const char *query = tool_arg_text(call, argument);

	if (*query && !g_str_equal(tool_arg_text(call, "mode"), "fulltext"))
		embeddings_fetch(call, json_pack("[o]", json_text(query)));
}

gboolean
result_put_each(json_t *objects, const char *key, Db *db, const char *sql,
		gint64 until, GError **error)
{
	g_autoptr(Ids) ids = ids_new();

	for (gsize i = 0; i < json_array_size(objects); i++)
		ids_add(ids,
			(guint32)json_get_int(json_array_get(objects, i), key));

	g_autoptr(PGresult) rows = db_query(
		db, sql, DB_PARAMS(db_time(until), ids_param(ids)), error);

	for (int row = 0; rows && row < PQntuples(rows); row++)
		result_put_row(json_array_get(objects, (gsize)row), rows, row);
	return rows != NULL;
}

gboolean
result_push_threads(json_t *array, Db *db, const MailScope *scope,
		    const Ids *threads, GError **error)
{
	static const char sql[] =
		"SELECT t.id AS thread_id, t.list, t.subject, t.root_message_id,"
		"  t.started_at, t.last_at, t.message_count AS messages,"
		"  ARRAY(SELECT " SQL_AUTHOR
		"          FROM (SELECT author_id, min(from_name) AS from_name,"
		"                       count(*), min(sent_at) AS first"
		"                  FROM messages WHERE thread_id = t.id"
		"                   AND sent_at < $1 GROUP BY author_id"
		"                 ORDER BY 3 DESC, 4, 2 LIMIT 5) m) AS participants,"
		"  (SELECT archive_url FROM messages"
		"    WHERE message_id = t.root_message_id)"
		"  FROM unnest($2) WITH ORDINALITY wanted(id, n), LATERAL"
		"       (SELECT * FROM threads_until($1) WHERE id = wanted.id"
		"        LIMIT 1) t"
		" ORDER BY wanted.n";

	return result_push_rows(
		array, db, sql,
		DB_PARAMS(db_time(scope->until), ids_param(threads)), error);
}

#define EACH_MESSAGE " FROM unnest($2) WITH ORDINALITY wanted(id, n), LATERAL "

/* One extra row tells a full page from a cut one. */
#define ITEM_PAGE " OFFSET $3 LIMIT $5 + 1)"

gboolean
result_put_parts(json_t *messages, Db *db, const MailScope *scope,
		 const Ids *ids, PartsPage page, GError **error)
{
	static const struct {
		const char *key, *sql;
	} parts[] = {
		{ "patches",
		  "SELECT n AS _n, filename, paths[$4 + 1 : $4 + $5] AS files,"
		  "       added, removed, CASE WHEN cardinality(paths) > $4 + $5"
		  "       THEN $4 + $5 END AS \"next_file_offset?\","
		  "       " SQL_VERSION " AS \"version?\","
		  "       part AS \"part?\"" EACH_MESSAGE
		  "(SELECT * FROM patches WHERE message_id = wanted.id"
		  "  ORDER BY ord" ITEM_PAGE " p" },
		{ "attachments",
		  "SELECT n AS _n, filename, content_type, size,"
		  "       content IS NOT NULL AS is_text" EACH_MESSAGE
		  "(SELECT * FROM attachments WHERE message_id = wanted.id"
		  "  ORDER BY ord" ITEM_PAGE " a" },
		{ "mentions",
		  "SELECT n AS _n, kind, value, resolved AS file_id" EACH_MESSAGE
		  "(SELECT * FROM anchors WHERE message_id = wanted.id"
		  "  ORDER BY id" ITEM_PAGE " a" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
		g_autoptr(PGresult) rows = db_query(
			db, parts[i].sql,
			DB_PARAMS(db_time(scope->until), ids_param(ids),
				  db_int(page.item_offset),
				  db_int(page.file_offset),
				  db_int(PARTS_PER_PAGE)),
			error);

		if (!rows)
			return FALSE;
		for (guint m = 0; m < ids->len; m++)
			json_put_array(json_array_get(messages, m),
				       parts[i].key);
		for (int row = 0; row < PQntuples(rows); row++) {
			json_t *message = json_array_get(
				messages, (gsize)db_get_int(rows, row, 0) - 1);
			json_t *items = json_object_get(message, parts[i].key);

			if (json_array_size(items) < PARTS_PER_PAGE)
				result_put_row(json_push_object(items), rows,
					       row);
			else
				json_put_int(message, "next_item_offset",
					     page.item_offset + PARTS_PER_PAGE);
		}
	}
	return TRUE;
}

void
print_thread_title(Printer *out, const json_t *thread)
{
	print_format(out, STYLE_ID, "thread %" G_GINT64_FORMAT " ",
		     json_get_int(thread, "thread_id"));
	print_field(out, STYLE_HEADING, thread, "subject");
}

void
print_thread_summary(Printer *out, const json_t *thread)
{
	gint64 messages = json_get_int(thread, "messages");

	print_thread_title(out, thread);
	print_format(out, STYLE_PLAIN, "\n  ");
	print_day(out, thread, "started_at");
	print_format(out, STYLE_FAINT, " to ");
	print_day(out, thread, "last_at");
	print_format(out, STYLE_FAINT,
		     ", %" G_GINT64_FORMAT " message%s: ", messages,
		     messages == 1 ? "" : "s");
	print_names(out, STYLE_FAINT, json_object_get(thread, "participants"));
	print_format(out, STYLE_PLAIN, "\n");
}

static void
print_header(Printer *out, const char *label, Style style,
	     const json_t *message, const char *key)
{
	if (!json_get_text(message, key))
		return;
	print_format(out, STYLE_FAINT, "%s: ", label);
	print_field(out, style, message, key);
	print_format(out, STYLE_PLAIN, "\n");
}

static void
print_text(Printer *out, const char *text)
{
	while (text && *text) {
		gsize length = strcspn(text, "\n");

		print_bytes(out, *text == '>' ? STYLE_FAINT : STYLE_PLAIN, text,
			    length);
		print_format(out, STYLE_PLAIN, "\n");
		text += length + (text[length] == '\n');
	}
}

void
print_message(Printer *out, const json_t *message)
{
	const json_t *file;
	gsize i;

	print_header(out, "Message-ID", STYLE_ID, message, "message_id");
	print_header(out, "From", STYLE_HEADING, message, "author");
	print_header(out, "Date", STYLE_PLAIN, message, "sent_at");
	print_header(out, "Subject", STYLE_PLAIN, message, "subject");
	print_header(out, "In-Reply-To", STYLE_PLAIN, message, "in_reply_to");
	print_header(out, "Archived-At", STYLE_PLAIN, message, "archive_url");
	json_array_foreach(json_object_get(message, "patches"), i, file) {
		print_format(out, STYLE_FAINT, "Patch: ");
		print_field(out, STYLE_PATH, file, "filename");
		print_format(out, STYLE_ADDED, " +%" G_GINT64_FORMAT,
			     json_get_int(file, "added"));
		print_format(out, STYLE_REMOVED, " -%" G_GINT64_FORMAT,
			     json_get_int(file, "removed"));
		print_format(out, STYLE_PLAIN, "\n");
	}
	json_array_foreach(json_object_get(message, "attachments"), i, file) {
		print_format(out, STYLE_FAINT, "Attachment: ");
		print_field(out, STYLE_PATH, file, "filename");
		print_format(out, STYLE_PLAIN,
			     " (%s, %" G_GINT64_FORMAT " bytes)\n",
			     json_get_text(file, "content_type"),
			     json_get_int(file, "size"));
	}
	if (json_object_get(message, "next_item_offset"))
		print_format(out, STYLE_FAINT,
			     "[cut: get-message --item-offset %" G_GINT64_FORMAT
			     " lists more]\n",
			     json_get_int(message, "next_item_offset"));
	print_format(out, STYLE_PLAIN, "\n");
	print_text(out, json_get_text(message, "text"));
}

void
put_person(json_t *object, const Person *person)
{
	json_put_int(object, "author_id", person->id);
	json_put_text(object, "name", person->name);
	json_put_int(object, "messages", person->messages);
	json_put_time(object, "first_seen", person->first_seen);
	json_put_time(object, "last_seen", person->last_seen);
}

void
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
