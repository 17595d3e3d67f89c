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
		"  count(*) FILTER (WHERE extraction_state = 'pending') AS threads_pending,"
		"  count(*) FILTER (WHERE extraction_state = 'extracted') AS threads_extracted,"
		"  count(*) FILTER (WHERE extraction_state = 'skipped') AS threads_skipped,"
		"  count(*) FILTER (WHERE extracted_version <> content_version)"
		"    AS threads_changed_since_extraction,"
		"  (SELECT count(DISTINCT token) FROM leased_threads JOIN leases USING (token)"
		"    WHERE expires_at > now()) AS active_leases,"
		"  (SELECT count(*) FROM features WHERE merged_into IS NULL) AS features,"
		"  (SELECT count(*) FROM decisions WHERE merged_into IS NULL) AS decisions,"
		"  (SELECT count(*) FROM positions) AS positions,"
		"  (SELECT count(*) FROM citations) AS citations,"
		"  json_build_object('order', CASE WHEN $1 THEN 'largest' ELSE 'lanes' END,"
		"    'new_mail', count(*) FILTER (WHERE " SQL_TO_EXTRACT
		" AND " SQL_IS_NEW_MAIL
		"),"
		"    'backfill', count(*) FILTER (WHERE " SQL_TO_EXTRACT
		" AND NOT " SQL_IS_NEW_MAIL
		"))"
		"    AS lanes FROM threads t";
	g_autoptr(json_t) status = json_object();

	if (!result_put_query(status, db, sql,
			      DB_PARAMS(db_bool(config_bool(
				      "ANNALS_EXTRACT_LARGEST_FIRST"))),
			      error))
		return NULL;
	return g_steal_pointer(&status);
}
