/*
 * indexer/mail/store/status.c - the mail's section of "annals-index status"
 */
#include "common/json/rows.h"
#include "indexer/mail/store/upkeep.h"

json_t *
mail_status(Db *db, GError **error)
{
	static const char totals_sql[] =
		"SELECT counted('messages') AS messages, counted('threads') AS threads,"
		"  counted('authors') AS authors, counted('patches') AS patches,"
		"  counted('attachments') AS attachments,"
		"  (SELECT count(*) FROM raw_messages WHERE problem IS NOT NULL)"
		"    AS unparsed,"
		"  (SELECT count(*) FROM set_aside_messages) AS set_aside,"
		"  (SELECT count(*) FROM forgotten_messages) AS forgotten,"
		"  (SELECT sum(pg_total_relation_size(name))::bigint FROM unnest("
		"     '{raw_messages, messages, threads, patches, attachments,"
		"       word_pages, patch_pages, message_anchors}'::regclass[]) name) AS bytes";
	static const char lists_sql[] =
		"SELECT list AS name, messages, first_at AS from, last_at AS to"
		"  FROM list_totals ORDER BY list";
	static const char problems_sql[] =
		"SELECT (SELECT json_agg(r) FROM (SELECT message_id, problem FROM raw_messages"
		"     WHERE problem IS NOT NULL ORDER BY id DESC LIMIT 5) r) AS \"latest_unparsed?\","
		"  (SELECT json_agg(r) FROM (SELECT message_id, origin, cause FROM set_aside_messages"
		"     ORDER BY set_aside_at DESC LIMIT 5) r) AS \"latest_set_aside?\"";
	g_autoptr(json_t) status = json_object();

	if (!result_put_query(status, db, totals_sql, NULL, error) ||
	    !result_push_rows(json_put_array(status, "lists"), db, lists_sql,
			      NULL, error) ||
	    !result_put_query(status, db, problems_sql, NULL, error))
		return NULL;
	return g_steal_pointer(&status);
}
