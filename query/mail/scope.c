#include "query/mail/scope.h"

#include "common/error.h"
#include "common/mail/msgid.h"
#include "common/project/reader.h"

static gboolean
explain_no_list(const MailScope *scope, Db *db, GError **error)
{
	static const char sql[] =
		"SELECT string_agg(DISTINCT list, ', ') FROM list_messages";
	g_autoptr(PGresult) rows = db_query(db, sql, NULL, error);

	if (!rows)
		return FALSE;
	if (!db_get_text(rows, 0, 0))
		return fail(error, ANNALS_ERROR_NOT_FOUND,
			    "no mail is loaded\n"
			    "hint: Run \"annals-index mail import\".");
	return fail(error, ANNALS_ERROR_NOT_FOUND,
		    "there is no list \"%s\"\nhint: The lists are %s.",
		    scope->list, db_get_text(rows, 0, 0));
}

gboolean
mail_scope_read(MailScope *scope, ToolCall *call, GError **error)
{
	static const char sql[] =
		"SELECT stamp FROM mail_stamp"
		" WHERE EXISTS (SELECT FROM list_messages WHERE list = $1)"
		"    OR $1 IS NULL AND EXISTS (SELECT FROM list_messages)";
	TimeRange range;

	if (!time_range_read(call, &range, error))
		return FALSE;
	*scope = (MailScope){ .since = range.since,
			      .until = range.until,
			      .list = tool_arg_text(call, "list") };

	g_autoptr(PGresult) rows =
		db_query(call->db, sql, DB_PARAMS(db_text(scope->list)), error);
	if (!rows)
		return FALSE;
	if (PQntuples(rows) == 0)
		return explain_no_list(scope, call->db, error);
	scope->stamp =
		db_cache_scope(call->db, (guint64)db_get_int(rows, 0, 0));
	return TRUE;
}

/* Says nothing of whether later mail would have answered. */
static const char *
as_of(const MailScope *scope)
{
	return scope->until < MIN(END_OF_TIME, reader_fence()) ?
		       " before \"until\"" :
		       "";
}

gboolean
mail_find_thread(ToolCall *call, const MailScope *scope, gint64 id,
		 guint32 *thread_id, GError **error)
{
	static const char sql[] =
		"SELECT id FROM threads WHERE started_at < $1 AND id ="
		" coalesce((SELECT thread_id FROM thread_successors WHERE id = $2), $2)";
	g_autoptr(PGresult) rows =
		db_query(call->db, sql,
			 DB_PARAMS(db_time(scope->until), db_int(id)), error);

	if (!rows)
		return FALSE;
	if (PQntuples(rows) == 0)
		return fail(
			error, ANNALS_ERROR_NOT_FOUND,
			"there is no thread %" G_GINT64_FORMAT
			"%s\n"
			"hint: Find one with search_threads or list_threads.",
			id, as_of(scope));

	*thread_id = (guint32)db_get_int(rows, 0, 0);
	if (*thread_id != id)
		tool_note(call,
			  "Thread %" G_GINT64_FORMAT
			  " is now part of thread %u.",
			  id, *thread_id);
	return TRUE;
}

gboolean
mail_find_message(ToolCall *call, const MailScope *scope,
		  const char *message_id, guint32 *id, guint32 *thread_id,
		  GError **error)
{
	static const char sql[] =
		"SELECT id, thread_id FROM messages"
		" WHERE sent_at < $1 AND message_id IN ($2, $3)"
		" ORDER BY message_id = $2 DESC";
	g_autofree char *name = msgid_normalize(message_id, error);

	if (!name)
		return FALSE;

	g_autofree char *linked =
		strstr(name, "://") ? msgid_in_url(name, NULL) : NULL;
	g_autofree char *linked_name =
		linked ? msgid_normalize(linked, NULL) : NULL;
	g_autoptr(PGresult) rows =
		db_query(call->db, sql,
			 DB_PARAMS(db_time(scope->until), db_text(name),
				   db_text(linked_name ? linked_name : name)),
			 error);
	if (!rows)
		return FALSE;
	if (PQntuples(rows) == 0)
		return fail(error, ANNALS_ERROR_NOT_FOUND,
			    "message \"%s\" is not in the index%s\n"
			    "hint: Search for its subject with search_threads.",
			    name, as_of(scope));
	*id = (guint32)db_get_int(rows, 0, 0);
	if (thread_id)
		*thread_id = (guint32)db_get_int(rows, 0, 1);
	return TRUE;
}
