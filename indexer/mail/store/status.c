/*
 * indexer/mail/store/status.c - the mail's section of "annals-index status"
 */
#include "indexer/mail/store/upkeep.h"

static gboolean
add_totals(Db *db, json_t *status, GError **error)
{
	static const char sql[] =
		"SELECT counted('messages') AS messages, counted('threads') AS threads,"
		"  counted('authors') AS authors, counted('patches') AS patches,"
		"  counted('attachments') AS attachments,"
		"  (SELECT count(*) FROM raw_messages WHERE problem IS NOT NULL)"
		"    AS unparsed,"
		"  (SELECT count(*) FROM set_aside_messages) AS set_aside,"
		"  (SELECT count(*) FROM forgotten_messages) AS forgotten,"
		"  (SELECT sum(pg_total_relation_size(name::regclass))::bigint"
		"     FROM unnest($1) name) AS bytes";
	static const char *const large_tables[] = {
		"raw_messages", "messages",   "threads",     "patches",
		"attachments",	"word_pages", "patch_pages", "message_anchors",
	};
	g_autoptr(PGresult) rows = db_query(
		db, sql,
		DB_PARAMS(db_texts(large_tables, G_N_ELEMENTS(large_tables))),
		error);

	for (int column = 0; rows && column < PQnfields(rows); column++)
		json_put_int(status, PQfname(rows, column),
			     db_get_int(rows, 0, column));
	return rows != NULL;
}

static gboolean
add_lists(Db *db, json_t *lists, GError **error)
{
	static const char sql[] =
		"SELECT list, messages, first_at, last_at FROM list_totals ORDER BY list";
	g_autoptr(PGresult) rows = db_query(db, sql, NULL, error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		json_t *list = json_push_object(lists);

		json_put_text(list, "name", db_get_text(rows, row, 0));
		json_put_int(list, "messages", db_get_int(rows, row, 1));
		json_put_time(list, "from", db_get_time(rows, row, 2));
		json_put_time(list, "to", db_get_time(rows, row, 3));
	}
	return rows != NULL;
}

static const char unparsed_sql[] =
	"SELECT message_id, problem FROM raw_messages"
	" WHERE problem IS NOT NULL ORDER BY id DESC LIMIT 5";
static const char set_aside_sql[] =
	"SELECT message_id, origin, cause FROM set_aside_messages"
	" ORDER BY set_aside_at DESC LIMIT 5";

/* Each row becomes an object, with its columns' names. */
static gboolean
add_problems(Db *db, const char *sql, json_t *problems, GError **error)
{
	g_autoptr(PGresult) rows = db_query(db, sql, NULL, error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		json_t *problem = json_push_object(problems);

		for (int column = 0; column < PQnfields(rows); column++)
			json_put_text(problem, PQfname(rows, column),
				      db_get_text(rows, row, column));
	}
	return rows != NULL;
}

json_t *
mail_status(Db *db, GError **error)
{
	g_autoptr(json_t) status = json_object();

	if (!add_totals(db, status, error) ||
	    !add_lists(db, json_put_array(status, "lists"), error))
		return NULL;
	if (json_get_int(status, "unparsed") > 0 &&
	    !add_problems(db, unparsed_sql,
			  json_put_array(status, "latest_unparsed"), error))
		return NULL;
	if (json_get_int(status, "set_aside") > 0 &&
	    !add_problems(db, set_aside_sql,
			  json_put_array(status, "latest_set_aside"), error))
		return NULL;
	return g_steal_pointer(&status);
}
