#include "indexer/webhooks/work.h"

#include "common/error.h"
#include "common/json/rows.h"
#include "indexer/db/writer.h"
#include "indexer/links/links.h"
#include "indexer/progress.h"
#include "indexer/reviewer/requests.h"
#include "indexer/sync/repository.h"
#include "indexer/sync/run.h"
#include "indexer/webhooks/pulls.h"

/* The columns of an event that waits. */
enum {
	ID,
	FIELDS,
	NAME,
	IS_STALE,
	IS_REPLACED,
	IS_HELD,
	RECENT_COMMANDS
};

/* Deliveries come in any order, so GitHub's own times decide which is later. */
static PGresult *
next_event(Db *db, gint64 after, GError **error)
{
	static const char sql[] =
		"SELECT id, fields::text, coalesce('pull request ' || pull, kind),"
		"       is_stale, is_replaced, is_held,"
		"       (SELECT count(*) FROM webhook_events c"
		"         WHERE kind = 'command' AND state = 'done'"
		"           AND received_at > e.received_at - interval '1 hour'"
		"           AND fields -> 'login' = e.fields -> 'login'"
		"           AND fields ->> 'command' <> 'cancel')"
		"  FROM webhook_events e, LATERAL ("
		"    SELECT bool_or(is_later AND state <> 'waiting') AS is_stale,"
		"           bool_or(is_later) AS is_replaced,"
		"           bool_or(state = 'waiting' AND id < e.id) AS is_held"
		"      FROM (SELECT *, (fields -> 'updated_at', id) > (e.fields -> 'updated_at', e.id)"
		"                      AS is_later FROM webhook_events) o"
		"     WHERE pull = e.pull AND kind = 'pull_request') others"
		" WHERE state = 'waiting' AND id > $1 ORDER BY id LIMIT 1";

	return db_query(db, sql, DB_PARAMS(db_int(after)), error);
}

static gboolean
mark_done(Db *db, const PGresult *row, GError **error)
{
	return db_exec(
		db,
		"UPDATE webhook_events SET state = 'done', problem = NULL WHERE id = $1",
		DB_PARAMS(db_int(db_get_int(row, 0, ID))), error);
}

/*
 * One sync serves all the pushes that were stored before it began. A sync that
 * is under way may have fetched too early, so it is waited for.
 */
static gboolean
sync_repository(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT max(id), (SELECT min(name) FROM sources WHERE kind = 'repository' AND enabled)"
		"  FROM webhook_events";
	g_autoptr(PGresult) row = db_query(db, sql, NULL, error);
	const char *source = row ? db_get_text(row, 0, 1) : NULL;

	return row && writer_wait_for_lock(db, WRITER_HISTORY, error) &&
	       writer_unlock(db, WRITER_HISTORY, error) &&
	       (source ? sources_run(db, source, TRUE, error) :
			 repository_sync_unlisted(db, error)) &&
	       links_run(db, FALSE, error) &&
	       db_exec(db,
		       "UPDATE webhook_events SET state = 'done', problem = NULL"
		       " WHERE kind = 'push' AND state IN ('waiting', 'failed') AND id <= $1"
		       "   AND received_at <= ALL (SELECT done_at FROM jobs"
		       "     WHERE source_id = (SELECT id FROM sources WHERE name = $2))",
		       DB_PARAMS(db_int(db_get_int(row, 0, 0)),
				 db_text(source)),
		       error);
}

static gboolean
follow_pull(Db *db, const PGresult *row, const json_t *event, GError **error)
{
	if (db_get_bool(row, 0, IS_STALE))
		return fail(error, ANNALS_ERROR_NOT_FOUND,
			    "a later event came first");
	if (pull_update(db, event, error))
		return mark_done(db, row, error);

	/* Its head may be gone for good, after a forced push. */
	if (db_get_bool(row, 0, IS_REPLACED))
		(*error)->code = ANNALS_ERROR_NOT_FOUND;
	return FALSE;
}

static gboolean
ask_reviewer(Db *db, const char *post, const json_t *event, GError **error)
{
	const char *command = json_get_text(event, "command");

	if (g_str_equal(command, "cancel"))
		return review_cancel(db, post, NULL, error);
	return review_request(db, post, review_task_named(command),
			      json_get_text(event, "argument"), NULL, error);
}

/* The request and the event's end are one commit, so it is made once. */
static gboolean
follow_command(Db *db, const PGresult *row, const json_t *event, GError **error)
{
	gint64 limit = config_int("ANNALS_GITHUB_COMMANDS_PER_HOUR");

	if (db_get_int(row, 0, RECENT_COMMANDS) >= limit &&
	    !json_has_text(event, "command", "cancel"))
		return fail(error, ANNALS_ERROR_FORBIDDEN,
			    "%s is past ANNALS_GITHUB_COMMANDS_PER_HOUR",
			    json_get_text(event, "login"));
	if (db_get_bool(row, 0, IS_HELD))
		return fail(
			error, ANNALS_ERROR_BUSY,
			"the version that the command is for is not stored yet");

	g_autofree char *post =
		pull_newest_cover(db, json_get_int(event, "pull"), error);

	if (!post || !db_script(db, "BEGIN", error))
		return FALSE;
	if (ask_reviewer(db, post, event, error) && mark_done(db, row, error))
		return db_script(db, "COMMIT", error);
	db_script(db, "ROLLBACK", NULL);

	/* An empty question is the commenter's mistake, not the operator's. */
	if ((*error)->code == ANNALS_ERROR_INVALID)
		(*error)->code = ANNALS_ERROR_FORBIDDEN;
	return FALSE;
}

/* "error" must not be NULL. */
static gboolean
follow(Db *db, const PGresult *row, GError **error)
{
	g_autoptr(json_t) event =
		json_loads(db_get_text(row, 0, FIELDS), 0, NULL);
	const char *kind = json_get_text(event, "kind");

	if (g_str_equal(kind, "push"))
		return sync_repository(db, error);
	return g_str_equal(kind, "command") ?
		       follow_command(db, row, event, error) :
		       follow_pull(db, row, event, error);
}

static gboolean
record_failure(Db *db, const PGresult *row, const GError *failure,
	       guint *failed, GError **error)
{
	static const char sql[] =
		"UPDATE webhook_events SET problem = $2, state = CASE WHEN $3 THEN 'ignored'"
		"  WHEN $4 OR received_at < now() - interval '1 day' THEN 'failed' ELSE state END"
		" WHERE id = $1";
	g_autofree char *text = g_utf8_make_valid(failure->message, -1);
	gboolean is_ignored = failure->code == ANNALS_ERROR_NOT_FOUND ||
			      failure->code == ANNALS_ERROR_FORBIDDEN;

	if (is_ignored) {
		progress_say("%s: ignored: %s", db_get_text(row, 0, NAME),
			     text);
	} else {
		progress_warn("%s: %s", db_get_text(row, 0, NAME), text);
		(*failed)++;
	}
	return db_exec(db, sql,
		       DB_PARAMS(db_int(db_get_int(row, 0, ID)), db_text(text),
				 db_bool(is_ignored),
				 db_bool(failure->code == ANNALS_ERROR_LIMIT)),
		       error);
}

static gboolean
follow_all(Db *db, guint *failed, GError **error)
{
	for (gint64 last = 0;;) {
		g_autoptr(PGresult) row = next_event(db, last, error);
		g_autoptr(GError) failure = NULL;

		if (!row || PQntuples(row) == 0)
			return row != NULL;
		last = db_get_int(row, 0, ID);
		if (!follow(db, row, &failure) &&
		    !record_failure(db, row, failure, failed, error))
			return FALSE;
	}
}

gboolean
webhooks_work(Db *db, GError **error)
{
	guint failed = 0;

	if (!writer_wait_for_lock(db, WRITER_EVENTS, error))
		return FALSE;

	gboolean ok = follow_all(db, &failed, error);

	if (!writer_unlock(db, WRITER_EVENTS, ok ? error : NULL) || !ok)
		return FALSE;
	return failed == 0 ||
	       fail(error, ANNALS_ERROR_SYSTEM,
		    "%u event%s failed\n"
		    "hint: \"annals-index status\" shows those that will be tried again.",
		    failed, failed == 1 ? "" : "s");
}

json_t *
webhooks_status(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT max(received_at) AS received_at,"
		"       count(*) FILTER (WHERE state = 'waiting') AS waiting,"
		"       count(*) FILTER (WHERE state = 'done') AS done,"
		"       count(*) FILTER (WHERE state = 'ignored') AS ignored,"
		"       count(*) FILTER (WHERE state = 'failed') AS failed, " JSON_ROWS(
			"SELECT kind, pull, state, problem FROM webhook_events"
			" WHERE state IN ('waiting', 'failed') AND problem IS NOT NULL"
			" ORDER BY id DESC LIMIT 20") " AS problems"
		"  FROM webhook_events HAVING count(*) > 0";
	g_autoptr(json_t) status = json_object();

	if (!result_put_query(status, db, sql, NULL, error))
		return NULL;
	return json_object_size(status) ? g_steal_pointer(&status) :
					  json_null();
}
