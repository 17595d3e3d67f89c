#include "indexer/extracts/lease.h"

#include "common/error.h"
#include "indexer/mail/transaction.h"

gboolean
lease_use(Lease *lease, ToolCall *call, gint64 thread_id, GError **error)
{
	static const char sql[] =
		"UPDATE leases l SET expires_at = clock_timestamp() + minutes * interval '1 minute'"
		" WHERE token = $1 AND expires_at > clock_timestamp()"
		" RETURNING (SELECT t.id FROM leased_threads h JOIN threads t ON t.id = coalesce("
		"              (SELECT thread_id FROM thread_successors WHERE id = h.thread_id), h.thread_id)"
		"             WHERE h.token = l.token AND h.thread_id = $2)";
	const char *token = tool_arg_text(call, "lease_token");
	g_autoptr(PGresult) rows =
		db_query(call->db, sql,
			 DB_PARAMS(db_text(token), db_int(thread_id)), error);

	if (!rows)
		return FALSE;
	if (PQntuples(rows) == 0)
		return fail(error, ANNALS_ERROR_INVALID,
			    "the lease has lapsed, or lease_token is wrong\n"
			    "hint: Call next_extraction_batch for a new one.");
	*lease = (Lease){ token, thread_id, db_get_int(rows, 0, 0) };
	return lease->thread_id ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "this lease does not hold thread %" G_GINT64_FORMAT
		    ": it never did, or that has been submitted or erased\n"
		    "hint: Go on to the lease's other threads, or call next_extraction_batch.",
		    thread_id);
}

gboolean
lease_finish(const Lease *lease, Db *db, gboolean is_skipped, GError **error)
{
	static const char sql[] =
		"WITH held AS (DELETE FROM leased_threads WHERE thread_id = $1 RETURNING *)"
		" UPDATE threads t SET extraction_state = $3, extracted_version ="
		"        CASE WHEN t.id = held.thread_id THEN held.content_version ELSE 0 END"
		"   FROM held WHERE t.id = $2";

	return db_exec(db, sql,
		       DB_PARAMS(db_int(lease->leased_id),
				 db_int(lease->thread_id),
				 db_text(is_skipped ? "skipped" : "extracted")),
		       error);
}

gboolean
extracts_lock(Db *db, GError **error)
{
	return db_script(db, SQL_LOCK_MAIL, error);
}
