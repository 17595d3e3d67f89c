/*
 * indexer/extracts/batch.c - the next_extraction_batch tool
 */
#include "common/config/config.h"
#include "common/error.h"
#include "common/json/rows.h"
#include "indexer/extracts/lease.h"
#include "indexer/extracts/reading.h"

#define MAX_THREADS 3

#define SQL_IS_FREE                                                              \
	"NOT EXISTS (SELECT FROM leased_threads WHERE thread_id = t.id)"         \
	" AND NOT EXISTS (SELECT FROM thread_successors s JOIN leased_threads h" \
	"                  ON h.thread_id = s.id WHERE s.thread_id = t.id)"
#define SQL_WAITING " FROM threads t WHERE " SQL_TO_EXTRACT " AND " SQL_IS_FREE

/*
 * One caller chooses at a time. A lease that is being renewed is locked, and is
 * seen to be alive once that commits.
 */
static const char begin_sql[] =
	"SELECT pg_advisory_xact_lock(hashtext('annals leases'));"
	"DELETE FROM leases WHERE expires_at <= clock_timestamp()";

static const char by_lane_sql[] =
	"WITH choice AS MATERIALIZED ("
	" (SELECT id, 'new_mail' AS lane" SQL_WAITING " AND " SQL_IS_NEW_MAIL
	"   ORDER BY last_at, id LIMIT 1) UNION ALL"
	" (SELECT id, 'backfill'" SQL_WAITING " AND NOT " SQL_IS_NEW_MAIL
	"   ORDER BY last_at DESC, id LIMIT 1))"
	" SELECT id, lane FROM choice ORDER BY lane"
	" OFFSET CASE (SELECT count(*) FROM choice) WHEN 2"
	"        THEN (nextval('lane_turn') + 1) % 2 ELSE 0 END LIMIT 1";

static const char largest_sql[] =
	"SELECT id, 'largest'" SQL_WAITING
	" ORDER BY extraction_state <> 'pending', message_count DESC, id LIMIT 1";

static gboolean
hold(json_t *result, Db *db, gint64 thread_id, const char *lane, GError **error)
{
	static const char sql[] =
		"INSERT INTO leased_threads SELECT id, $2, content_version, last_at"
		"  FROM threads t WHERE id = $1";
	json_t *thread = json_push_object(json_object_get(result, "threads"));

	json_put_text(thread, "lane", lane);
	return db_exec(db, sql,
		       DB_PARAMS(db_int(thread_id),
				 db_text(json_get_text(result, "lease_token"))),
		       error) &&
	       reading_put_thread(thread, db, thread_id, error);
}

static gboolean
hold_next(json_t *result, ToolCall *call, GError **error)
{
	const char *sql = config_bool("ANNALS_EXTRACT_LARGEST_FIRST") ?
				  largest_sql :
				  by_lane_sql;

	for (gint64 left = tool_arg_int(call, "threads"); left > 0; left--) {
		g_autoptr(PGresult) rows = db_query(call->db, sql, NULL, error);

		if (!rows || PQntuples(rows) == 0)
			return rows != NULL;
		if (!hold(result, call->db, db_get_int(rows, 0, 0),
			  db_get_text(rows, 0, 1), error))
			return FALSE;
	}
	return TRUE;
}

static gboolean
hold_named(json_t *result, ToolCall *call, const json_t *ids, GError **error)
{
	static const char sql[] =
		"SELECT id, " SQL_IS_FREE
		" FROM threads t WHERE id ="
		" coalesce((SELECT thread_id FROM thread_successors WHERE id = $1), $1)";
	const json_t *id;
	gsize i;

	json_array_foreach(ids, i, id) {
		gint64 wanted = json_integer_value(id);
		g_autoptr(PGresult) rows = db_query(
			call->db, sql, DB_PARAMS(db_int(wanted)), error);

		if (!rows)
			return FALSE;
		if (PQntuples(rows) == 0)
			return fail(
				error, ANNALS_ERROR_NOT_FOUND,
				"there is no thread %" G_GINT64_FORMAT
				"\nhint: Leave out thread_ids to take the next in line.",
				wanted);
		if (!db_get_bool(rows, 0, 1))
			tool_note(call,
				  "Thread %" G_GINT64_FORMAT
				  " is leased already.",
				  wanted);
		else if (!hold(result, call->db, db_get_int(rows, 0, 0),
			       "requested", error))
			return FALSE;
	}
	return TRUE;
}

static json_t *
next_extraction_batch_run(ToolCall *call, GError **error)
{
	static const char lease_sql[] =
		"INSERT INTO leases VALUES (gen_random_uuid(), $1,"
		"       clock_timestamp() + $1 * interval '1 minute', $2, $3)"
		" RETURNING token AS lease_token, expires_at";
	const json_t *named = tool_arg_json(call, "thread_ids");
	g_autoptr(json_t) result = json_object();
	const json_t *threads = json_put_array(result, "threads");

	if (!db_script(call->db, begin_sql, error) ||
	    !result_put_query(
		    result, call->db, lease_sql,
		    DB_PARAMS(db_int(tool_arg_int(call, "lease_minutes")),
			      db_text(tool_arg_text(call, "session")),
			      db_text(tool_arg_text(call, "model"))),
		    error) ||
	    !(json_array_size(named) ? hold_named(result, call, named, error) :
				       hold_next(result, call, error)))
		return NULL;
	if (json_array_size(threads) > 0) {
		json_put_text(
			result, "next",
			"For each thread: read it to its end with read_messages, pass its features and decisions to match_extracts, and then call submit_extracts.");
		return g_steal_pointer(&result);
	}
	if (!db_exec(call->db, "DELETE FROM leases WHERE token = $1",
		     DB_PARAMS(db_text(json_get_text(result, "lease_token"))),
		     error))
		return NULL;
	return json_pack("{s:n,s:[],s:b,s:s}", "lease_token", "threads", "done",
			 TRUE, "message",
			 "No thread is waiting that is not leased.");
}

const Tool next_extraction_batch_tool = {
	.name = "next_extraction_batch",
	.summary =
		"Lease threads to extract features, decisions and positions from.",
	.description =
		"Takes threads that were never read, or whose mail has changed since. New mail and the backfill take turns. A lease lapses lease_minutes after its last use.",
	.params =
		(const ToolParam[]){
			{ .name = "threads",
			  .type = PARAM_INT,
			  .min = 1,
			  .max = MAX_THREADS,
			  .fallback = 1,
			  .help = "How many to lease." },
			{ .name = "thread_ids",
			  .type = PARAM_JSON,
			  .shape = "[int]",
			  .max = MAX_THREADS,
			  .help = "Lease these instead, whether or not they were read." },
			{ .name = "lease_minutes",
			  .type = PARAM_INT,
			  .min = 5,
			  .max = 180,
			  .fallback = 20,
			  .help = "How long the lease lasts after each use." },
			LABEL_PARAMS,
			{ 0 } },
	.access = TOOL_READ_WRITE,
	.effect = TOOL_ADDS,
	.result =
		"lease_token:str? expires_at?:str threads:[{lane:str " LEASED_THREAD_FIELDS
		"}] next?:str done?:bool message?:str",
	.run = next_extraction_batch_run,
};
