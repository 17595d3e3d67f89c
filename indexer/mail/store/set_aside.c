#include "indexer/mail/store/set_aside.h"

#include "common/error.h"
#include "common/span.h"
#include "indexer/progress.h"

typedef struct {
	Db *db;
	StoreFunc *store;
	gpointer data;
} Storer;

/* Whether the values in a statement can bring about this failure. */
static gboolean
may_come_from_data(Db *db, const GError *failure)
{
	static const char *const sqlstates[] = {
		"21",	 /* cardinality violation */
		"22",	 /* data exception */
		"23",	 /* integrity constraint violation */
		"54",	 /* program limit exceeded */
		"P0",	 /* raised by a trigger */
		"XX000", /* internal error, such as a value past 1 GB */
		NULL,
	};

	return failure->code == ANNALS_ERROR_DB &&
	       span_starts_any(span_of(db_last_sqlstate(db)), sqlstates);
}

/*
 * Stores the arrivals, or else sets *refusal and leaves all as it was. Fails if
 * the arrivals cannot be the cause. A "dry_run" is undone in any case.
 */
static gboolean
attempt(const Storer *storer, GPtrArray *arrivals, gboolean dry_run,
	GError **refusal, GError **error)
{
	static const char undo_sql[] = "ROLLBACK TO attempt; RELEASE attempt";

	/* At the commit, a deferred trigger could blame no message. */
	static const char keep_sql[] =
		"SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED;"
		"RELEASE attempt";
	Db *db = storer->db;

	if (!db_script(db, "SAVEPOINT attempt", error))
		return FALSE;
	if (storer->store(db, arrivals, storer->data, refusal) &&
	    db_script(db, dry_run ? undo_sql : keep_sql, refusal))
		return TRUE;
	if (may_come_from_data(db, *refusal))
		return db_script(db, undo_sql, error);
	g_propagate_error(error, g_steal_pointer(refusal));
	return FALSE;
}

/*
 * The same errors can have other causes: a damaged counter breaks a unique key
 * for every message. So mail is blamed only if a harmless message, from where
 * "like" came, could be stored.
 */
static gboolean
check_takes_mail(const Storer *storer, const Arrival *like, GError **error)
{
	static const char raw[] =
		"From: Annals <probe@annals.invalid>\n"
		"Message-ID: <probe@annals.invalid>\n"
		"Subject: [PATCH] Probe\n\n"
		"--- a/src/probe.c\n+++ b/src/probe.c\n"
		"@@ -1 +1 @@\n-old\n+new\n";
	g_autoptr(GPtrArray) arrivals = arrivals_new();
	Arrival *probe = arrivals_add(arrivals, like->provenance, like->rules);
	GError *refusal = NULL;

	probe->raw = g_bytes_new_static(raw, strlen(raw));
	probe->message_id = mail_message_id(raw, strlen(raw));
	arrivals_prepare(arrivals);
	if (!attempt(storer, arrivals, TRUE, &refusal, error))
		return FALSE;
	if (refusal)
		g_propagate_error(error, refusal);
	return !refusal;
}

/* Halves what was refused, until the messages at fault stand alone. */
static gboolean
bisect(const Storer *storer, const GPtrArray *arrivals, const GError *refusal,
       GError **error)
{
	const guint bounds[] = { 0, arrivals->len / 2, arrivals->len };

	if (arrivals->len == 1) {
		((Arrival *)arrivals->pdata[0])->refusal = g_strndup(
			refusal->message, strcspn(refusal->message, "\n"));
		return TRUE;
	}
	for (int side = 0; side < 2; side++) {
		g_autoptr(GPtrArray) half = g_ptr_array_new();
		g_autoptr(GError) again = NULL;

		for (guint i = bounds[side]; i < bounds[side + 1]; i++)
			g_ptr_array_add(half, arrivals->pdata[i]);
		if (!attempt(storer, half, FALSE, &again, error) ||
		    (again && !bisect(storer, half, again, error)))
			return FALSE;
	}
	return TRUE;
}

gboolean
store_all_but_refused(Db *db, GPtrArray *arrivals, StoreFunc *store,
		      gpointer data, GError **error)
{
	const Storer storer = { db, store, data };
	g_autoptr(GError) refusal = NULL;

	if (arrivals->len == 0)
		return TRUE;
	if (!attempt(&storer, arrivals, FALSE, &refusal, error))
		return FALSE;
	return !refusal ||
	       (check_takes_mail(&storer, arrivals->pdata[0], error) &&
		bisect(&storer, arrivals, refusal, error));
}

gboolean
set_aside_for_import(Db *db, Arrival *arrival, const char *list, GError **error)
{
	static const char sql[] =
		"INSERT INTO set_aside_messages (message_id, origin, cause, list,"
		"  raw_sha256, is_withdrawal, source_id, arrived_at, profile,"
		"  archive_month, archive_base, packed)"
		" VALUES ($1, $2, $3, $4, $5, $6, nullif($7, 0), $8, $9, $10, $11, $12)";
	const Provenance *from = arrival->provenance;
	gsize size = 0;

	if (!set_aside_drop(db, arrival, list, error))
		return FALSE;

	const void *packed = g_bytes_get_data(arrival->packed, &size);
	return db_exec(
		db, sql,
		DB_PARAMS(db_text(arrival->message_id),
			  db_text(arrival->origin), db_text(arrival->refusal),
			  db_text(list), db_text(arrival->sha256),
			  db_bool(arrival->is_withdrawal),
			  db_int(from->source_id),
			  db_optional(arrival->arrived_at != 0,
				      db_time(arrival->arrived_at)),
			  db_text(from->profile), db_text(from->archive_month),
			  db_text(from->archive_base), db_bytes(packed, size)),
		error);
}

gboolean
set_aside_for_reparse(Db *db, const Arrival *arrival, GError **error)
{
	static const char sql[] =
		"INSERT INTO set_aside_messages (message_id, origin, cause)"
		" VALUES ($1, 'mail reparse', $2)";

	return db_exec(db, sql,
		       DB_PARAMS(db_text(arrival->message_id),
				 db_text(arrival->refusal)),
		       error);
}

gboolean
set_aside_drop(Db *db, Arrival *arrival, const char *list, GError **error)
{
	static const char sql[] =
		"DELETE FROM set_aside_messages WHERE list = $1 AND raw_sha256 = $2";

	arrival_pack(arrival);
	return db_exec(db, sql,
		       DB_PARAMS(db_text(list), db_text(arrival->sha256)),
		       error);
}

void
set_aside_report(const Arrival *arrival, const char *next_try)
{
	progress_warn(
		"%s: set aside message \"%s\": %s\n"
		"hint: The next %s tries it again, unless \"annals-index mail forget\" erases it.",
		arrival->origin, arrival->message_id, arrival->refusal,
		next_try);
}
