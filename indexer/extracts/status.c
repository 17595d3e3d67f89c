/*
 * indexer/extracts/status.c - how far extraction has come
 */
#include "common/config/config.h"
#include "common/json/rows.h"
#include "indexer/extracts/extracts.h"
#include "indexer/extracts/lease.h"

json_t *
extraction_status(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT 'on request' AS scheduler,"
		"  counted('threads pending') AS threads_pending,"
		"  counted('threads extracted') AS threads_extracted,"
		"  counted('threads skipped') AS threads_skipped,"
		"  counted('threads changed') AS threads_changed_since_extraction,"
		"  (SELECT count(DISTINCT token) FROM leased_threads JOIN leases USING (token)"
		"    WHERE expires_at > now()) AS active_leases,"
		"  counted('features') AS features, counted('decisions') AS decisions,"
		"  counted('positions') AS positions, counted('citations') AS citations,"
		"  json_build_object('order', CASE WHEN $1 THEN 'largest' ELSE 'lanes' END,"
		"    'new_mail', count(*),"
		"    'backfill', counted('threads to extract') - count(*)) AS lanes"
		"  FROM threads t WHERE " SQL_TO_EXTRACT
		" AND " SQL_IS_NEW_MAIL;
	g_autoptr(json_t) status = json_object();

	if (!result_put_query(status, db, sql,
			      DB_PARAMS(db_bool(config_bool(
				      "ANNALS_EXTRACT_LARGEST_FIRST"))),
			      error))
		return NULL;
	return g_steal_pointer(&status);
}
