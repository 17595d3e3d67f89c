#include "indexer/mail/store/withdraw.h"

#include <xxhash.h>

#include "common/db/ids.h"
#include "indexer/mail/input/entry.h"
#include "indexer/progress.h"

/* The copies of message "a" that list $2 has taken back, and not restored. */
#define WITHDRAWN_COPIES                                                       \
	" inbox_copies c JOIN inbox_repositories r ON r.id = c.repository"     \
	" WHERE c.message_id = a.message_id AND c.is_deleted AND r.list = $2"  \
	"   AND NOT EXISTS (SELECT FROM inbox_copies later"                    \
	"     JOIN inbox_repositories lr ON lr.id = later.repository"          \
	"    WHERE later.message_id = c.message_id AND later.blob = c.blob"    \
	"      AND lr.list = $2 AND lr.epoch > r.epoch)"

struct InboxLog {
	const char *repository;

	/* Of each message or deletion, in order. */
	GPtrArray *message_ids;
	GArray *blobs, *digests;
	Ids *is_deleted;

	GArray *purged;

	/* All of its blobs, if its history was rewritten; otherwise NULL. */
	GArray *contents;
	guint emptied;
};

static gint64
digest_of(GBytes *raw)
{
	Span bytes = span_of_bytes(raw);

	return (gint64)XXH3_64bits(bytes.data, bytes.size);
}

InboxLog *
inbox_log_new(void)
{
	InboxLog *log = g_new(InboxLog, 1);

	*log = (InboxLog){
		.message_ids = g_ptr_array_new_with_free_func(g_free),
		.blobs = longs_new(),
		.digests = longs_new(),
		.is_deleted = ids_new(),
		.purged = longs_new(),
	};
	return log;
}

void
inbox_log_free(InboxLog *log)
{
	g_ptr_array_unref(log->message_ids);
	g_array_unref(log->blobs);
	g_array_unref(log->digests);
	g_array_unref(log->is_deleted);
	g_array_unref(log->purged);
	g_clear_pointer(&log->contents, g_array_unref);
	g_free(log);
}

void
inbox_log_add(InboxLog *log, const MailItem *item, const char *message_id)
{
	if (!item->repository)
		return;
	log->repository = item->repository;
	if (item->kind == MAIL_ITEM_PURGE) {
		g_array_append_val(log->purged, item->blob);
	} else if (item->kind == MAIL_ITEM_REWRITE) {
		log->contents = g_array_ref(item->blobs);
		log->emptied = item->emptied;
	} else {
		gint64 digest = digest_of(item->raw);

		g_ptr_array_add(log->message_ids, g_strdup(message_id));
		g_array_append_val(log->blobs, item->blob);
		g_array_append_val(log->digests, digest);
		ids_add(log->is_deleted, item->kind == MAIL_ITEM_DELETION);
	}
}

/* Returns its id, or 0 after an error. */
static gint64
find_repository(Db *db, const char *list, const char *origin, GError **error)
{
	static const char sql[] =
		"WITH known AS (SELECT id FROM inbox_repositories"
		"                WHERE list = $1 AND origin = $2),"
		" added AS (INSERT INTO inbox_repositories"
		"   SELECT (SELECT coalesce(max(id), 0) + 1 FROM inbox_repositories),"
		"     coalesce(substring($2 FROM '(\\d{1,9})(?:/?\\.git)?$')::int, 0), $1, $2"
		"    WHERE NOT EXISTS (TABLE known) RETURNING id)"
		" TABLE known UNION ALL TABLE added";
	g_autoptr(PGresult) rows = db_query(
		db, sql, DB_PARAMS(db_text(list), db_text(origin)), error);

	return rows ? db_get_int(rows, 0, 0) : 0;
}

/*
 * A purge or an edit changes few messages, and a purge leaves an empty file for
 * each. If more are gone than that explains, then another repository was put at
 * this path, and the mail of the first must stay.
 */
static gboolean
check_same_repository(const InboxLog *log, Db *db, const char *list,
		      GError **error)
{
	static const char sql[] =
		"UPDATE inbox_repositories r SET origin = NULL"
		" WHERE list = $1 AND origin = $2 AND ("
		"  SELECT count(*) FILTER (WHERE kept IS NULL AND NOT is_deleted)"
		"         > count(kept) + $4"
		"    FROM inbox_copies LEFT JOIN (SELECT DISTINCT unnest($3)) k(kept)"
		"      ON kept = blob WHERE repository = r.id) RETURNING id";
	g_autoptr(PGresult) rows = db_query(
		db, sql,
		DB_PARAMS(db_text(list), db_text(log->repository),
			  longs_param(log->contents), db_int(log->emptied)),
		error);

	if (rows && PQntuples(rows) > 0)
		progress_warn(
			"\"%s\" is another repository than at the last import, whose mail is kept",
			log->repository);
	return rows != NULL;
}

/*
 * A purge or an edit puts another blob in the place of a message. A history
 * that has no new blob is only an older copy, and takes nothing back.
 *
 * The text is gone, so the Message-ID stands in for a withdrawal's bytes.
 */
static gboolean
withdraw_purged(const InboxLog *log, Db *db, gint64 repository,
		Provenance *provenance, const MailRules *rules,
		GPtrArray *withdrawals, GError **error)
{
	static const char sql[] =
		"WITH purged AS ("
		"  SELECT message_id, repository, blob FROM inbox_copies"
		"    JOIN inbox_repositories r ON r.id = repository"
		"    JOIN inbox_repositories own"
		"      ON own.id = $1 AND r.list = own.list AND r.epoch <= own.epoch"
		"    JOIN unnest($2) named(blob) USING (blob)"
		"  UNION"
		"  SELECT message_id, repository, blob FROM inbox_copies"
		"   WHERE $3 IS NOT NULL AND repository = $1 AND EXISTS (SELECT unnest($3)"
		"           EXCEPT SELECT blob FROM inbox_copies WHERE repository = $1)"
		"     AND NOT EXISTS (SELECT FROM unnest($3) kept WHERE kept = blob))"
		" UPDATE inbox_copies c SET is_deleted = true FROM purged p"
		"  WHERE (c.message_id, c.repository, c.blob) = (p.message_id, p.repository, p.blob)"
		"    AND NOT is_deleted RETURNING c.message_id";
	g_autoptr(PGresult) rows = db_query(
		db, sql,
		DB_PARAMS(
			db_int(repository), longs_param(log->purged),
			db_optional(log->contents != NULL,
				    longs_param(log->contents ? log->contents :
								log->purged))),
		error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		const char *id = db_get_text(rows, row, 0);
		Arrival *withdrawal =
			arrivals_add(withdrawals, provenance, rules);

		withdrawal->origin = g_strdup(log->repository);
		withdrawal->message_id = g_strdup(id);
		withdrawal->raw = g_bytes_new(id, strlen(id));
		withdrawal->is_withdrawal = TRUE;
	}
	return rows != NULL;
}

gboolean
inbox_log_save(const InboxLog *log, Db *db, Provenance *provenance,
	       const MailRules *rules, GPtrArray *withdrawals, GError **error)
{
	static const char sql[] =
		"INSERT INTO inbox_copies AS c"
		" SELECT DISTINCT ON (message_id COLLATE \"C\", blob)"
		"        blob, digest, $1, is_deleted = 1, message_id"
		"   FROM unnest($2, $3, $4, $5)"
		"        WITH ORDINALITY l(message_id, blob, digest, is_deleted, n)"
		"  ORDER BY message_id COLLATE \"C\", blob, n DESC"
		" ON CONFLICT (message_id, repository, blob) DO UPDATE"
		" SET is_deleted = excluded.is_deleted"
		" WHERE c.is_deleted <> excluded.is_deleted";
	const char *list = provenance->lists[0];

	if (!log->repository)
		return TRUE;
	if (log->contents && !check_same_repository(log, db, list, error))
		return FALSE;

	gint64 repository = find_repository(db, list, log->repository, error);

	return repository &&
	       (!(log->contents || log->purged->len) ||
		withdraw_purged(log, db, repository, provenance, rules,
				withdrawals, error)) &&
	       db_exec(db, sql,
		       DB_PARAMS(db_int(repository),
				 texts_param(log->message_ids),
				 longs_param(log->blobs),
				 longs_param(log->digests),
				 ids_param(log->is_deleted)),
		       error);
}

/* The statement's $1 is the Message-IDs, and $2 the list. */
static PGresult *
query_arrivals(Db *db, const char *sql, const GPtrArray *arrivals,
	       const char *list, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_sized_new(arrivals->len);

	for (guint i = 0; i < arrivals->len; i++)
		g_ptr_array_add(names,
				((Arrival *)arrivals->pdata[i])->message_id);
	return db_query(db, sql, DB_PARAMS(texts_param(names), db_text(list)),
			error);
}

gboolean
screen_withdrawals(Db *db, GPtrArray *withdrawals, const char *list,
		   GError **error)
{
	enum {
		POSITION,
		ID,
		PACKED,
		DIGEST,
		IS_CROSS_POST,
		IS_STILL_LISTED
	};

	/*
	 * A row for each deleted copy that the stored one could be. That may
	 * be another list's, since a cross-post keeps the bytes that came
	 * first.
	 */
	static const char sql[] =
		"SELECT a.n - 1, m.id, m.packed, gone.digest, cardinality(m.lists) > 1,"
		"       listed.blob IS NOT NULL"
		"  FROM unnest($1) WITH ORDINALITY a(message_id, n)"
		"  JOIN raw_messages m ON m.message_id = a.message_id AND $2 = ANY (m.lists)"
		"  CROSS JOIN LATERAL (SELECT array_agg(c.blob) AS blobs"
		"                        FROM" WITHDRAWN_COPIES
		") withdrawn"
		"  LEFT JOIN LATERAL (SELECT blob FROM inbox_copies"
		"      JOIN inbox_repositories r ON r.id = repository AND r.list = $2"
		"     WHERE message_id = a.message_id AND blob <> ALL (blobs) LIMIT 1) listed ON true"
		"  JOIN inbox_copies gone ON gone.message_id = a.message_id AND gone.is_deleted"
		" WHERE blobs IS NOT NULL AND (gone.blob = ANY (blobs) OR listed.blob IS NULL)";

	if (withdrawals->len == 0)
		return TRUE;

	g_autoptr(PGresult) rows =
		query_arrivals(db, sql, withdrawals, list, error);

	for (guint i = 0; i < withdrawals->len; i++)
		((Arrival *)withdrawals->pdata[i])->fate = ARRIVAL_KNOWN;
	for (int row = 0; rows && row < PQntuples(rows); row++) {
		Arrival *withdrawal =
			withdrawals->pdata[db_get_int(rows, row, POSITION)];
		g_autoptr(GBytes) stored = raw_unpack(rows, row, PACKED);

		withdrawal->id = (guint32)db_get_int(rows, row, ID);
		if (db_get_bool(rows, row, IS_CROSS_POST)) {
			if (!db_get_bool(rows, row, IS_STILL_LISTED))
				withdrawal->fate = ARRIVAL_LEAVES_LIST;
		} else if (stored &&
			   digest_of(stored) == db_get_int(rows, row, DIGEST)) {
			withdrawal->fate = ARRIVAL_WITHDRAWS;
		}
	}
	return rows != NULL;
}

gboolean
screen_withdrawn(Db *db, GPtrArray *arrivals, const char *list, GError **error)
{
	static const char sql[] =
		"SELECT a.n - 1, c.digest"
		"  FROM unnest($1) WITH ORDINALITY a(message_id, n)," WITHDRAWN_COPIES;

	if (arrivals->len == 0)
		return TRUE;

	g_autoptr(PGresult) rows =
		query_arrivals(db, sql, arrivals, list, error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		Arrival *arrival = arrivals->pdata[db_get_int(rows, row, 0)];

		if (digest_of(arrival->raw) == db_get_int(rows, row, 1))
			arrival->fate = ARRIVAL_KNOWN;
	}
	return rows != NULL;
}
