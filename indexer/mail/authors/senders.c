/*
 * indexer/mail/authors/senders.c - keeping count of who sent what
 */
#include "indexer/mail/authors/authors.h"
#include "indexer/mail/transaction.h"

static guint
identity_hash(gconstpointer data)
{
	const Identity *identity = data;

	return g_str_hash(identity->name) ^
	       (identity->address ? g_str_hash(identity->address) : 0);
}

static gboolean
identity_equal(gconstpointer a, gconstpointer b)
{
	const Identity *one = a, *other = b;

	return g_str_equal(one->name, other->name) &&
	       g_strcmp0(one->address, other->address) == 0;
}

/* Fills in the ids of those that are stored. */
static gboolean
look_up(Db *db, const GPtrArray *senders, GError **error)
{
	static const char sql[] =
		"SELECT wanted.n - 1, s.id, s.author_id"
		"  FROM unnest($1, $2) WITH ORDINALITY wanted(name, address, n)"
		"  JOIN senders s ON s.name = wanted.name"
		"   AND s.address IS NOT DISTINCT FROM wanted.address";
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GPtrArray) addresses = g_ptr_array_new();

	for (guint i = 0; i < senders->len; i++) {
		const Authorship *sender = senders->pdata[i];

		g_ptr_array_add(names, (gpointer)sender->identity.name);
		g_ptr_array_add(addresses, (gpointer)sender->identity.address);
	}

	g_autoptr(PGresult) rows = db_query(
		db, sql, DB_PARAMS(texts_param(names), texts_param(addresses)),
		error);
	for (int row = 0; rows && row < PQntuples(rows); row++) {
		Authorship *sender = senders->pdata[db_get_int(rows, row, 0)];

		sender->sender_id = (guint32)db_get_int(rows, row, 1);
		sender->author_id = (guint32)db_get_int(rows, row, 2);
	}
	return rows != NULL;
}

static gboolean
add_unknown(Db *db, const GPtrArray *senders, GPtrArray *new_addresses,
	    GError **error)
{
	static const char sql[] =
		"INSERT INTO senders (id, author_id, name, address)"
		" SELECT $1 + n - 1, 0, name, address"
		"   FROM unnest($2, $3) WITH ORDINALITY new(name, address, n)";
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GPtrArray) addresses = g_ptr_array_new();
	guint32 first = 0;

	for (guint i = 0; i < senders->len; i++) {
		const Authorship *sender = senders->pdata[i];
		gpointer address = (gpointer)sender->identity.address;

		if (sender->sender_id)
			continue;
		g_ptr_array_add(names, (gpointer)sender->identity.name);
		g_ptr_array_add(addresses, address);
		if (address)
			g_ptr_array_add(new_addresses, address);
	}
	return names->len == 0 ||
	       (mail_take_ids(db, "senders", names->len, &first, error) &&
		db_exec(db, sql,
			DB_PARAMS(db_int(first), texts_param(names),
				  texts_param(addresses)),
			error) &&
		authors_regroup_related(db, NULL, error) &&
		look_up(db, senders, error));
}

static gboolean
count_messages(Db *db, const Authorship *messages, guint count, GError **error)
{
	static const char sql[] =
		"UPDATE senders s SET message_count = s.message_count + new.count,"
		"       first_seen = least(s.first_seen, new.first),"
		"       last_seen = greatest(s.last_seen, new.last)"
		"  FROM (SELECT id, count(*), to_timestamp(min(time)) AS first,"
		"               to_timestamp(max(time)) AS last"
		"          FROM unnest($1, $2) message(id, time) GROUP BY id) new"
		" WHERE s.id = new.id RETURNING s.author_id";
	g_autoptr(Ids) senders = ids_new();
	g_autoptr(Ids) authors = ids_new();
	g_autofree gint64 *times = g_new(gint64, count);

	for (guint i = 0; i < count; i++) {
		ids_add(senders, messages[i].sender_id);
		times[i] = messages[i].sent_at;
	}
	return ids_query(authors, db, sql,
			 DB_PARAMS(ids_param(senders), db_longs(times, count)),
			 error) &&
	       authors_renew(db, authors, error);
}

gboolean
authors_add(Db *db, Authorship *messages, guint count, GPtrArray *new_addresses,
	    GError **error)
{
	g_autoptr(GHashTable) firsts =
		g_hash_table_new(identity_hash, identity_equal);
	g_autoptr(GPtrArray) senders = g_ptr_array_new();

	if (count == 0)
		return TRUE;
	for (guint i = 0; i < count; i++)
		if (!g_hash_table_contains(firsts, &messages[i].identity)) {
			g_hash_table_insert(firsts, &messages[i].identity,
					    &messages[i]);
			g_ptr_array_add(senders, &messages[i]);
		}
	if (!look_up(db, senders, error) ||
	    !add_unknown(db, senders, new_addresses, error))
		return FALSE;

	for (guint i = 0; i < count; i++) {
		const Authorship *first =
			g_hash_table_lookup(firsts, &messages[i].identity);

		messages[i].sender_id = first->sender_id;
		messages[i].author_id = first->author_id;
	}
	return count_messages(db, messages, count, error);
}

gboolean
authors_subtract(Db *db, const Ids *senders, GError **error)
{
	/* The old dates tell the index where to start. */
	static const char count_sql[] =
		"UPDATE senders s SET message_count = s.message_count - gone.count,"
		"  first_seen = (SELECT sent_at FROM messages m"
		"    WHERE m.author_id = s.author_id AND m.sender_id = s.id"
		"      AND sent_at >= s.first_seen ORDER BY sent_at LIMIT 1),"
		"  last_seen = (SELECT sent_at FROM messages m"
		"    WHERE m.author_id = s.author_id AND m.sender_id = s.id"
		"      AND sent_at <= s.last_seen ORDER BY sent_at DESC LIMIT 1)"
		"  FROM (SELECT id, count(*) FROM unnest($1) id GROUP BY id) gone"
		" WHERE s.id = gone.id RETURNING author_id";
	static const char drop_sql[] =
		"DELETE FROM senders WHERE id = ANY ($1) AND first_seen IS NULL"
		" RETURNING author_id, name_key, address_key";
	const DbParam *params = DB_PARAMS(ids_param(senders));
	g_autoptr(Ids) authors = ids_new();

	if (senders->len == 0)
		return TRUE;
	if (!ids_query(authors, db, count_sql, params, error))
		return FALSE;

	g_autoptr(PGresult) erased = db_query(db, drop_sql, params, error);
	return erased &&
	       (PQntuples(erased) == 0 ||
		authors_regroup_related(db, erased, error)) &&
	       authors_renew(db, authors, error);
}

gboolean
authors_recount(Db *db, GError **error)
{
	static const char sql[] =
		"UPDATE senders SET message_count = 0;"
		"UPDATE senders s SET (message_count, first_seen, last_seen)"
		"     = (sent.count, sent.min, sent.max)"
		"  FROM (SELECT sender_id, count(*), min(sent_at), max(sent_at)"
		"          FROM messages GROUP BY sender_id) sent"
		" WHERE s.id = sent.sender_id;"
		"DELETE FROM senders WHERE message_count = 0";
	g_autoptr(Ids) authors = ids_new();

	return ids_query(authors, db, "SELECT DISTINCT author_id FROM senders",
			 NULL, error) &&
	       db_script(db, sql, error) && authors_regroup(db, error) &&
	       authors_renew(db, authors, error);
}

gboolean
authors_renew(Db *db, const Ids *authors, GError **error)
{
	static const char *const statements[] = {
		"DELETE FROM author_names WHERE author_id = ANY ($1)",

		"INSERT INTO author_names"
		" SELECT author_id, name, sum(message_count) FROM senders"
		"  WHERE author_id = ANY ($1) GROUP BY author_id, name",

		"INSERT INTO authors"
		" SELECT s.author_id, coalesce("
		"     (array_agg(proper_name ORDER BY message_count DESC,"
		"        proper_name) FILTER (WHERE proper_name IS NOT NULL))[1],"
		"     (SELECT name FROM author_names n"
		"       WHERE n.author_id = s.author_id"
		"       ORDER BY count DESC, length(name) DESC, name LIMIT 1)),"
		"   NULL, sum(message_count), min(first_seen), max(last_seen)"
		"  FROM senders s WHERE author_id = ANY ($1) GROUP BY author_id"
		" ON CONFLICT (id) DO UPDATE SET merged_into = NULL,"
		"   display_name = excluded.display_name,"
		"   message_count = excluded.message_count,"
		"   first_seen = excluded.first_seen,"
		"   last_seen = excluded.last_seen",

		"WITH erased AS ("
		"  DELETE FROM authors a WHERE id = ANY ($1)"
		"     AND merged_into IS NULL AND NOT EXISTS"
		"     (SELECT FROM senders s WHERE s.author_id = a.id)"
		"  RETURNING id)"
		" DELETE FROM authors WHERE EXISTS (SELECT FROM erased)"
		"    AND merged_into = ANY (ARRAY(SELECT id FROM erased))",
	};

	for (gsize i = 0; i < G_N_ELEMENTS(statements); i++)
		if (!db_exec(db, statements[i], DB_PARAMS(ids_param(authors)),
			     error))
			return FALSE;
	return TRUE;
}
