#include "indexer/mail/transaction.h"

/*
 * During an import the tables outgrow their statistics by the second, and the
 * planner would scan them whole for every batch. So it is held to indexes.
 */
static const char turn_sql[] =
	"SET LOCAL enable_seqscan = off;"
	"SET LOCAL enable_hashjoin = off;"
	"SET LOCAL enable_mergejoin = off;"
	"SET LOCAL jit = off;"
	"SET LOCAL max_parallel_workers_per_gather = 0;"
	"SET LOCAL plan_cache_mode = force_custom_plan;" SQL_LOCK_MAIL;

gboolean
mail_take_turn(Db *db, GError **error)
{
	return db_script(db, turn_sql, error);
}

gboolean
mail_transaction(Db *db, MailChange *change, gpointer data, GError **error)
{
	if (db_script(db, "BEGIN", error) && mail_take_turn(db, error) &&
	    change(db, data, error))
		return db_script(db, "COMMIT", error);
	db_script(db, "ROLLBACK", NULL);
	return FALSE;
}

gboolean
mail_take_ids(Db *db, const char *counter, guint count, guint32 *first,
	      GError **error)
{
	static const char sql[] =
		"INSERT INTO mail_counters AS c VALUES ($1, $2)"
		" ON CONFLICT (name) DO UPDATE SET last_id = c.last_id + $2"
		" RETURNING last_id";

	*first = 0;
	if (count == 0)
		return TRUE;

	g_autoptr(PGresult) rows = db_query(
		db, sql, DB_PARAMS(db_text(counter), db_int(count)), error);
	if (rows)
		*first = (guint32)db_get_int(rows, 0, 0) - count + 1;
	return rows != NULL;
}
