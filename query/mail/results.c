#include "query/mail/results.h"

#include "common/span.h"
#include "common/text/utf8.h"
#include "query/mail/columns.h"

void
result_put_page(json_t *result, gint64 offset, gint64 returned,
		gboolean has_more)
{
	json_put_int(result, "offset", offset);
	json_put(result, "next_offset",
		 has_more ? json_integer(offset + returned) : json_null());
}

Ids *
result_ids(const json_t *objects, const char *key)
{
	Ids *ids = ids_new();
	const json_t *object;
	gsize i;

	json_array_foreach(objects, i, object)
		ids_add(ids, (guint32)json_get_int(object, key));
	return ids;
}

gboolean
result_put_each(json_t *objects, const char *key, Db *db, const char *sql,
		gint64 until, GError **error)
{
	g_autoptr(Ids) ids = result_ids(objects, key);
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
result_shorten(json_t *object, const char *key, gsize max_bytes)
{
	const char *text = json_get_text(object, key);

	if (!text || strlen(text) <= max_bytes)
		return;

	gsize size = utf8_prefix_bytes(text, strlen(text), max_bytes),
	      word = size;

	while (word > size / 2 && !g_ascii_isspace(text[word]))
		word--;

	Span head =
		span_trim_end((Span){ text, word > size / 2 ? word : size });
	g_autofree char *shorter =
		g_strdup_printf("%.*s […]", (int)head.size, head.data);

	json_put_text(object, key, shorter);
}
