/*
 * indexer/mail/store/forget.c - erasing a message, and finding its quotes
 */
#include "common/error.h"
#include "common/json/rows.h"
#include "indexer/mail/store/edit.h"
#include "indexer/mail/store/upkeep.h"
#include "indexer/mail/transaction.h"
#include "indexer/progress.h"

/* Shorter lines, such as "Thanks.", are in anyone's mail. */
#define TELLING_IN_REPLY 12
#define TELLING_ELSEWHERE 30

typedef struct {
	const char *message_id;
	json_t *result;
} Forgetting;

/* On one line, without quote marks, so that a rewrapped quote is found. */
static void
append_flat(GString *out, const char *line)
{
	line += strspn(line, "> \t");
	for (; *line; line++)
		if (!g_ascii_isspace(*line))
			g_string_append_c(out, *line);
		else if (!g_ascii_isspace(line[1]) && line[1])
			g_string_append_c(out, ' ');
}

/* What a body quotes. Without quote marks, as Outlook has it, all of it may. */
static char *
quoted_text(const char *body)
{
	g_auto(GStrv) lines = g_strsplit(body, "\n", -1);
	GString *quoted = g_string_new(NULL);
	GString *unmarked = g_string_new(NULL);

	for (char **line = lines; *line; line++) {
		GString *out = g_strchug(*line)[0] == '>' ? quoted : unmarked;

		append_flat(out, *line);
		g_string_append_c(out, ' ');
	}

	gboolean has_marks = quoted->len > 0;
	g_string_free(has_marks ? unmarked : quoted, TRUE);
	return g_string_free(has_marks ? quoted : unmarked, FALSE);
}

static GPtrArray *
flat_lines(const char *text, gsize *longest)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	GPtrArray *flat = g_ptr_array_new_with_free_func(g_free);

	for (char **line = lines; *line; line++) {
		GString *one = g_string_new(NULL);

		append_flat(one, *line);
		*longest = MAX(*longest, one->len);
		g_ptr_array_add(flat, g_string_free(one, FALSE));
	}
	return flat;
}

static gboolean
quotes_any(const char *quoted, const GPtrArray *lines, gsize least)
{
	for (guint i = 0; i < lines->len; i++)
		if (strlen(lines->pdata[i]) >= least &&
		    strstr(quoted, lines->pdata[i]))
			return TRUE;
	return FALSE;
}

static gboolean
list_quotes(Db *db, const char *message_id, json_t *quotes, GError **error)
{
	static const char words_sql[] =
		"SELECT body_clean || coalesce((SELECT string_agg(E'\\n' || content, '')"
		"   FROM patches p WHERE p.message_id = m.id), '')"
		"  FROM messages m WHERE message_id = $1";

	/*
	 * Replies are in its thread, or in one that branched off as a new
	 * topic. A later patch may share lines with it, and yet quote none.
	 */
	static const char later_sql[] =
		"WITH RECURSIVE branches(thread_id) AS ("
		"  SELECT thread_id FROM messages WHERE message_id = $1"
		"  UNION SELECT child.thread_id"
		"    FROM branches JOIN messages parent USING (thread_id)"
		"    JOIN messages child ON child.parent_message_id = parent.message_id)"
		" SELECT r.message_id, r.from_name AS author, r.sent_at, r.body AS _body,"
		"       $1 = ANY (r.references_ids) AS _is_reply"
		"  FROM messages m, messages r"
		" WHERE m.message_id = $1 AND r.id <> m.id"
		"   AND r.thread_id = ANY (ARRAY(SELECT thread_id FROM branches))"
		"   AND ($1 = ANY (r.references_ids)"
		"        OR r.thread_id = m.thread_id AND r.sent_at >= m.sent_at)"
		"   AND (NOT r.has_patch OR r.body ~ '(?n)^\\s*>')"
		" ORDER BY r.sent_at, r.message_id";
	const DbParam *params = DB_PARAMS(db_text(message_id));
	g_autoptr(PGresult) words = db_query(db, words_sql, params, error);
	g_autoptr(PGresult) later =
		words ? db_query(db, later_sql, params, error) : NULL;
	if (!later || PQntuples(words) == 0)
		return later != NULL;

	gsize longest = 1;
	g_autoptr(GPtrArray) lines =
		flat_lines(db_get_text(words, 0, 0), &longest);
	for (int row = 0; row < PQntuples(later); row++) {
		g_autofree char *quoted =
			quoted_text(db_get_text(later, row, 3));

		if (quotes_any(quoted, lines,
			       db_get_bool(later, row, 4) ?
				       MIN(longest, TELLING_IN_REPLY) :
				       TELLING_ELSEWHERE))
			result_put_row(json_push_object(quotes), later, row);
	}
	return TRUE;
}

static gboolean
forget(Db *db, gpointer data, GError **error)
{
	static const char find_sql[] =
		"WITH aside AS (DELETE FROM set_aside_messages"
		"                WHERE message_id = $1 RETURNING 1)"
		" SELECT (SELECT id FROM raw_messages WHERE message_id = $1),"
		"  EXISTS (SELECT FROM forgotten_messages WHERE message_id = $1),"
		"  EXISTS (SELECT FROM aside)";
	const Forgetting *job = data;
	const DbParam *params = DB_PARAMS(db_text(job->message_id));
	g_autoptr(PGresult) found = db_query(db, find_sql, params, error);
	if (!found)
		return FALSE;

	guint32 id = (guint32)db_get_int(found, 0, 0);
	gboolean is_kept = id != 0 || db_get_bool(found, 0, 2);
	json_t *quotes = json_put_array(job->result, "quoted_by");
	json_put_bool(job->result, "erased", is_kept);
	if (db_get_bool(found, 0, 1))
		return TRUE;
	if (!is_kept)
		return fail(
			error, ANNALS_ERROR_NOT_FOUND,
			"message \"%s\" is not stored\n"
			"hint: Find its Message-ID with \"annals search-threads\".",
			job->message_id);

	g_auto(MailEdit) edit = mail_edit(db);
	g_autoptr(Ids) messages = ids_new();
	if (id)
		ids_add(messages, id);
	return list_quotes(db, job->message_id, quotes, error) &&
	       db_exec(db, "INSERT INTO forgotten_messages VALUES ($1)", params,
		       error) &&
	       mail_edit_erase(&edit, messages, error) &&
	       mail_edit_store(&edit, NULL, error);
}

json_t *
mail_forget(Db *db, const char *message_id, GError **error)
{
	g_autoptr(json_t) result = json_object();
	Forgetting job = { message_id, result };

	progress_start("erasing the message", 0);
	gboolean done = mail_transaction(db, forget, &job, error);
	progress_finish();
	return done ? g_steal_pointer(&result) : NULL;
}
