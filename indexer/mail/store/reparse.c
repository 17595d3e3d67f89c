/*
 * indexer/mail/store/reparse.c - today's rules, applied to the raw messages
 */
#include "common/mail/quotes.h"
#include "common/mail/redact.h"
#include "indexer/mail/authors/authors.h"
#include "indexer/mail/store/edit.h"
#include "indexer/mail/store/set_aside.h"
#include "indexer/mail/store/upkeep.h"
#include "indexer/mail/threads/rethread.h"
#include "indexer/mail/transaction.h"
#include "indexer/progress.h"

typedef struct {
	guint64 parsed, unparsed;
	guint64 set_aside; /* these keep the rows that they had */
} ReparseTally;

/* The batch that follows a message: empty after the last. */
static GPtrArray *
load_batch(Db *db, RuleBook *book, guint32 after, GError **error)
{
	static const char sql[] =
		"SELECT " ARRIVAL_COLUMNS("lists") ", id"
		"  FROM raw_messages WHERE id > $1 AND id <= (SELECT max(id) FROM"
		"    (SELECT id, sum(size) OVER (ORDER BY id) - size AS before"
		"       FROM raw_messages WHERE id > $1 ORDER BY id LIMIT $2) next"
		"    WHERE before < $3)"
		" ORDER BY id";
	g_autoptr(PGresult) rows =
		db_query(db, sql,
			 DB_PARAMS(db_int(after), db_int(BATCH_MESSAGES),
				   db_int(BATCH_BYTES)),
			 error);
	g_autoptr(GPtrArray) arrivals = arrivals_new();

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		Arrival *arrival = arrivals_add_row(arrivals, book, rows, row);

		arrival->fate = ARRIVAL_REPLACES;
		arrival->id =
			(guint32)db_get_int(rows, row, ARRIVAL_COLUMN_COUNT);
		arrival->origin =
			g_strdup_printf("message \"%s\"", arrival->message_id);
	}
	return rows ? g_steal_pointer(&arrivals) : NULL;
}

static gboolean
replace(Db *db, GPtrArray *arrivals, G_GNUC_UNUSED gpointer data,
	GError **error)
{
	g_auto(MailEdit) edit = mail_edit(db);

	edit.rebuilding = TRUE;
	return mail_edit_store(&edit, arrivals, error);
}

/* Its old rows stay: to erase them would erase the extracts that cite it. */
static gboolean
set_aside(Db *db, Arrival *arrival, GError **error)
{
	g_free(arrival->origin);
	arrival->origin =
		g_strdup_printf("list \"%s\"", arrival->provenance->lists[0]);
	set_aside_report(arrival, "reparse");
	return set_aside_for_reparse(db, arrival, error) &&
	       mail_reindex(db, arrival, error);
}

static gboolean
store_batch(Db *db, GPtrArray *arrivals, ReparseTally *tally, GError **error)
{
	if (!store_all_but_refused(db, arrivals, replace, NULL, error))
		return FALSE;
	for (guint i = 0; i < arrivals->len; i++) {
		Arrival *arrival = arrivals->pdata[i];

		if (arrival->refusal) {
			if (!set_aside(db, arrival, error))
				return FALSE;
			tally->set_aside++;
			continue;
		}
		arrival_report_problems(arrival);
		tally->parsed += arrival->message != NULL;
		tally->unparsed += arrival->message == NULL;
	}
	progress_advance(arrivals->len);
	return TRUE;
}

/* While one batch is stored, the next is parsed. */
static gboolean
replace_all(Db *db, ReparseTally *tally, GError **error)
{
	g_autoptr(RuleBook) book = rule_book_open(db, error);
	g_autoptr(GPtrArray) batch =
		book ? load_batch(db, book, 0, error) : NULL;

	if (!batch)
		return FALSE;
	arrivals_prepare(batch);
	while (batch->len > 0) {
		const Arrival *last = batch->pdata[batch->len - 1];
		GPtrArray *next = load_batch(db, book, last->id, error);

		if (!next)
			return FALSE;

		ParallelLoop *preparing = arrivals_start_preparing(next);
		gboolean stored = store_batch(db, batch, tally, error);

		g_ptr_array_unref(batch);
		parallel_finish(preparing, NULL);
		batch = next;
		if (!stored)
			return FALSE;
	}
	return TRUE;
}

/* Today's rules may hide an address that a stored citation still shows. */
static gboolean
redact_citations(Db *db, GError **error)
{
	static const char select_sql[] =
		"SELECT c.id, c.quote, m.subject, m.body_clean, m.is_reply"
		"  FROM citations c JOIN messages m ON m.id = c.message_id"
		" WHERE strpos(m.subject || m.body_clean, $1) > 0";
	static const char update_sql[] =
		"UPDATE citations SET quote = $2 WHERE id = $1";
	g_autoptr(PGresult) rows =
		db_query(db, select_sql, DB_PARAMS(db_text(REDACTED)), error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		const char *quote = db_get_text(rows, row, 1);
		QuoteSource message = { .subject = db_get_text(rows, row, 2),
					.body_clean = db_get_text(rows, row, 3),
					.body = "",
					.is_reply = db_get_bool(rows, row, 4) };
		g_autofree char *redacted = quote_redact(&message, quote);

		if (redacted && !g_str_equal(redacted, quote) &&
		    !db_exec(db, update_sql,
			     DB_PARAMS(db_int(db_get_int(rows, row, 0)),
				       db_text(redacted)),
			     error))
			return FALSE;
	}
	return rows != NULL;
}

static gboolean
reparse(Db *db, gpointer tally, GError **error)
{
	/* TRUNCATE would block the readers, who still see the old mail. */
	static const char clear_sql[] =
		"DELETE FROM word_segments; DELETE FROM word_pages;"
		"DELETE FROM message_facts; DELETE FROM word_pairs;"
		"DELETE FROM set_aside_messages WHERE list IS NULL;"
		"DELETE FROM patch_segments; DELETE FROM patch_pages";

	if (!db_script(db, clear_sql, error) ||
	    !replace_all(db, tally, error) || !redact_citations(db, error))
		return FALSE;
	progress_start("grouping authors", 0);
	if (!authors_recount(db, error))
		return FALSE;

	g_autoptr(json_t) changes = rethread_apply(db, NULL, error);
	return changes != NULL;
}

gboolean
mail_reparse(Db *db, GError **error)
{
	ReparseTally tally = { 0 };
	g_autoptr(PGresult) total =
		db_query(db, "SELECT count(*) FROM raw_messages", NULL, error);
	if (!total)
		return FALSE;

	progress_start("reparsing messages", (guint64)db_get_int(total, 0, 0));
	gboolean done = mail_transaction(db, reparse, &tally, error);
	progress_finish();
	if (done)
		progress_say("messages reparsed: %" G_GUINT64_FORMAT
			     "; kept unparsed: %" G_GUINT64_FORMAT
			     "; set aside: %" G_GUINT64_FORMAT,
			     tally.parsed, tally.unparsed, tally.set_aside);
	return done;
}
