#include "query/mail/patch_search.h"

#include "common/text/utf8.h"
#include "query/mail/columns.h"
#include "query/mail/patch_index.h"
#include "query/mail/patch_lines.h"
#include "query/mail/paths.h"
#include "query/mail/results.h"

#define MESSAGES_AT_ONCE 32
#define LINE_CHARACTERS 1000

/* A thread with a match. */
typedef struct {
	json_t *object;	  /* borrowed; NULL if it is not on the page */
	GHashTable *seen; /* its distinct lines; each version repeats most */
} Found;

typedef struct {
	PatchSearch *search;
	GHashTable *paths; /* NULL for any */
	GHashTable *found; /* by thread id */
	json_t *threads;
} Scan;

enum {
	THREAD_ID,
	PATHS,
	CONTENT
};

static void
found_free(gpointer data)
{
	Found *found = data;

	g_hash_table_unref(found->seen);
	g_free(found);
}

/* Rows of id and thread_id, newest first. */
static PGresult *
load_candidates(const PatchSearch *search, GError **error)
{
	static const char sql[] =
		"SELECT id, thread_id FROM messages m"
		" WHERE id = ANY ($2) AND sent_at < $1 AND sent_at >= $3"
		"   AND ($4 IS NULL OR $4 = ANY (lists)) AND $5 IN (0, thread_id)"
		"   AND ($6 IS NULL OR strpos(lower(from_name), lower($6)) > 0"
		"        OR strpos(lower(" SQL_AUTHOR
		"), lower($6)) > 0)"
		"   AND ($7 IS NULL OR id IN"
		"        (SELECT message_id FROM patches WHERE paths && $7))"
		" ORDER BY sent_at DESC, subject_part DESC NULLS LAST, message_id DESC";
	Db *db = search->call->db;
	g_autoptr(Ids) ids = patch_index_select(
		db, matcher_trigrams(search->matcher), error);

	if (!ids)
		return NULL;
	return db_query(db, sql,
			DB_PARAMS(db_time(search->scope.until), ids_param(ids),
				  db_time(search->scope.since),
				  db_text(search->scope.list),
				  db_int(search->thread_id),
				  db_text(search->author),
				  patched_paths_param(search->paths)),
			error);
}

/* Whether more of this thread's patches can change the page. */
static gboolean
is_wanted(const Scan *scan, gint64 thread_id)
{
	const Found *found =
		g_hash_table_lookup(scan->found, GUINT_TO_POINTER(thread_id));

	return found ? found->object != NULL : !scan->search->more;
}

/* Counts the row's patch, which has a match, for its thread. */
static Found *
add_patch(Scan *scan, const PGresult *rows, int row)
{
	PatchSearch *search = scan->search;
	gint64 thread_id = db_get_int(rows, row, THREAD_ID);
	Found *found =
		g_hash_table_lookup(scan->found, GUINT_TO_POINTER(thread_id));

	if (!found) {
		guint before = g_hash_table_size(scan->found);

		found = g_new0(Found, 1);
		found->seen = g_hash_table_new_full(g_str_hash, g_str_equal,
						    g_free, NULL);
		g_hash_table_insert(scan->found, GUINT_TO_POINTER(thread_id),
				    found);
		search->more = before >= search->offset + search->limit;
		if (before < search->offset || search->more)
			return found;

		found->object = json_push_object(scan->threads);
		json_put_int(found->object, "thread_id", thread_id);
		json_put(found->object, "subject", json_null());
		json_put_int(found->object, "patches", 0);
		result_put_row(json_put_object(found->object, "latest"), rows,
			       row);
	}
	json_put_int(found->object, "patches",
		     json_get_int(found->object, "patches") + 1);
	result_put_row(json_put_object(found->object, "first"), rows, row);
	if (!json_object_get(found->object, "lines"))
		json_put_array(found->object, "lines");
	return found;
}

static void
add_line(const PatchSearch *search, Found *found, const PatchLine *line,
	 const char *path)
{
	const char sign[] = { line->sign, '\0' };
	gsize size = utf8_prefix_chars(line->text.data, line->text.size,
				       LINE_CHARACTERS);
	g_autofree char *text =
		g_strdup_printf("%.*s%s", (int)size, line->text.data,
				size < line->text.size ? "\xe2\x80\xa6" : "");
	guint before = g_hash_table_size(found->seen);

	if (!g_hash_table_add(found->seen, g_strjoin("\n", path ? path : "",
						     sign, text, NULL)) ||
	    before < search->line_offset)
		return;
	if (before - search->line_offset >= search->line_limit) {
		json_put_int(found->object, "more_lines",
			     before + 1 - search->line_offset -
				     search->line_limit);
		return;
	}

	const json_t *patch = json_object_get(found->object, "first");
	json_t *object =
		json_push_object(json_object_get(found->object, "lines"));
	if (path)
		json_put_text(object, "path", path);
	json_put_text(object, "sign", sign);
	json_put_text(object, "text", text);
	json_put_int(object, "line", line->number);
	json_put_text(object, "message_id", json_get_text(patch, "message_id"));
	json_put_text(object, "filename", json_get_text(patch, "filename"));
}

static gboolean
scan_patch(Scan *scan, const PGresult *rows, int row, GError **error)
{
	const PatchSearch *search = scan->search;
	g_auto(PatchReader) reader = stored_patch_reader(rows, row, CONTENT);
	g_auto(GStrv) paths = db_get_texts(rows, row, PATHS);
	const char *path = NULL;
	Found *found = NULL;
	PatchLine line;

	while (patch_read(&reader, &line)) {
		gboolean matches = FALSE;

		if (line.kind == PATCH_FILE || !line.path || !path)
			path = patch_stored_path(line.path, paths);
		if ((search->signs &&
		     (!line.sign || !strchr(search->signs, line.sign))) ||
		    (scan->paths &&
		     (!path || !g_hash_table_contains(scan->paths, path))))
			continue;
		if (!matcher_test(search->matcher, line.text.data,
				  line.text.size, &matches, error))
			return FALSE;
		if (!matches)
			continue;
		if (!found)
			found = add_patch(scan, rows, row);
		if (!found->object)
			break;
		add_line(search, found, &line, path);
	}
	return TRUE;
}

static gboolean
scan_messages(Scan *scan, const Ids *messages, GError **error)
{
	static const char sql[] =
		"SELECT m.thread_id AS _thread, p.paths AS _paths,"
		"  p.content AS _content, " SQL_POSTED
		", p.filename,"
		"  " SQL_VERSION
		" AS \"version?\""
		"  FROM unnest($2) WITH ORDINALITY wanted(id, n), LATERAL"
		"       (SELECT * FROM messages WHERE id = wanted.id LIMIT 1) m, LATERAL"
		"       (SELECT * FROM patches WHERE message_id = m.id"
		"         ORDER BY ord DESC) p"
		" ORDER BY n";
	const PatchSearch *search = scan->search;
	g_autoptr(PGresult) rows = db_query(
		search->call->db, sql,
		DB_PARAMS(db_time(search->scope.until), ids_param(messages)),
		error);

	for (int row = 0; rows && row < PQntuples(rows); row++)
		if (is_wanted(scan, db_get_int(rows, row, THREAD_ID)) &&
		    !scan_patch(scan, rows, row, error))
			return FALSE;
	return rows != NULL;
}

static gboolean
scan_candidates(Scan *scan, GError **error)
{
	g_autoptr(PGresult) rows = load_candidates(scan->search, error);

	for (int row = 0; rows && row < PQntuples(rows);) {
		g_autoptr(Ids) messages = ids_new();

		for (;
		     row < PQntuples(rows) && messages->len < MESSAGES_AT_ONCE;
		     row++)
			if (is_wanted(scan, db_get_int(rows, row, 1)))
				ids_add(messages,
					(guint32)db_get_int(rows, row, 0));
		if (messages->len > 0 && tool_out_of_time(scan->search->call)) {
			scan->search->incomplete = TRUE;
			break;
		}
		if (!scan_messages(scan, messages, error))
			return FALSE;
	}
	return rows != NULL;
}

static gboolean
put_subjects(const PatchSearch *search, json_t *threads, GError **error)
{
	static const char sql[] =
		"SELECT (SELECT subject FROM threads_until($1) WHERE id = wanted.id)"
		"  FROM unnest($2) WITH ORDINALITY wanted(id, n) ORDER BY n";

	return result_put_each(threads, "thread_id", search->call->db, sql,
			       search->scope.until, error);
}

json_t *
patch_search(PatchSearch *search, GError **error)
{
	g_autoptr(json_t) threads = json_array();
	g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) found =
		g_hash_table_new_full(NULL, NULL, NULL, found_free);
	Scan scan = { search, search->paths ? paths : NULL, found, threads };

	for (char **path = search->paths; path && *path; path++)
		g_hash_table_add(paths, *path);
	if (!scan_candidates(&scan, error) ||
	    !put_subjects(search, threads, error))
		return NULL;
	return g_steal_pointer(&threads);
}
