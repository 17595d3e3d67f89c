/*
 * indexer/mail/store/import.c - the pipeline of an import
 *
 * While one batch is stored, the next is parsed and the one after it is read.
 * Only the caller's thread uses the database.
 */
#include "indexer/mail/store/import.h"

#include "common/error.h"
#include "indexer/db/writer.h"
#include "indexer/mail/store/batch.h"
#include "indexer/mail/store/screen.h"
#include "indexer/mail/transaction.h"
#include "indexer/progress.h"

/* So few new messages change no plan. */
#define NEGLIGIBLE_GROWTH 1000

static gboolean
retry_one(Import *import, Db *db, RuleBook *book, const char *sha256,
	  GError **error)
{
	static const char sql[] =
		"SELECT " ARRIVAL_COLUMNS("ARRAY[list]") ", origin, is_withdrawal"
		"  FROM set_aside_messages WHERE list = $1 AND raw_sha256 = $2";
	g_autoptr(MailBatch) batch = mail_batch_new(import);
	g_autoptr(PGresult) rows = db_query(
		db, sql, DB_PARAMS(db_text(import->list), db_text(sha256)),
		error);
	if (!rows || PQntuples(rows) == 0)
		return rows != NULL;

	Arrival *arrival = arrivals_add_row(batch->arrivals, book, rows, 0);
	arrival->sha256 = g_strdup(sha256);
	arrival->origin = g_strdup(db_get_text(rows, 0, ARRIVAL_COLUMN_COUNT));
	arrival->is_withdrawal = db_get_bool(rows, 0, ARRIVAL_COLUMN_COUNT + 1);
	batch->is_retry = TRUE;
	if (!arrival->refusal)
		return mail_batch_commit(db, batch, error);
	import_report(import, arrival);
	return TRUE;
}

/* The inputs' cursors are past what was set aside, so only this finds it. */
static gboolean
retry_set_aside(Import *import, Db *db, RuleBook *book, GError **error)
{
	static const char sql[] =
		"SELECT raw_sha256 FROM set_aside_messages WHERE list = $1"
		" ORDER BY set_aside_at";
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(db_text(import->list)), error);

	for (int row = 0; rows && row < PQntuples(rows); row++)
		if (!retry_one(import, db, book, db_get_text(rows, row, 0),
			       error))
			return FALSE;
	return rows != NULL;
}

static gboolean
screen_batch(Db *db, gpointer data, GError **error)
{
	MailBatch *batch = data;

	return screen_arrivals(db, batch->arrivals, batch->import->list, error);
}

static gboolean
run_pipeline(Import *import, Db *db, GError **error)
{
	g_autoptr(MailBatch) prepared = NULL;
	g_autoptr(MailBatch) read = mail_batch_read(import);

	/* A lone batch has nothing to overlap with. */
	if (!import->input)
		return !read || mail_batch_commit(db, read, error);

	while (prepared || read) {
		if (read && !mail_transaction(db, screen_batch, read, error))
			return FALSE;

		GThread *reading =
			g_thread_new("read", mail_batch_read, import);
		ParallelLoop *preparing =
			read ? arrivals_start_preparing(read->arrivals) : NULL;
		gboolean stored =
			!prepared || mail_batch_commit(db, prepared, error);

		g_clear_pointer(&prepared, mail_batch_free);
		if (preparing)
			parallel_finish(preparing, NULL);
		prepared = read;
		read = g_thread_join(reading);
		if (!stored)
			return FALSE;
	}
	return TRUE;
}

static GHashTable *
load_cursors(Db *db, const char *list, GError **error)
{
	g_autoptr(PGresult) rows = db_query(
		db, "SELECT origin, cursor FROM mail_cursors WHERE list = $1",
		DB_PARAMS(db_text(list)), error);
	if (!rows)
		return NULL;

	GHashTable *cursors =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	for (int row = 0; row < PQntuples(rows); row++)
		g_hash_table_insert(cursors,
				    g_strdup(db_get_text(rows, row, 0)),
				    g_strdup(db_get_text(rows, row, 1)));
	return cursors;
}

/* Readers should not wait for autovacuum to get good plans. */
static gboolean
analyze_if_grown(Db *db, guint64 added, GError **error)
{
	static const char grown_sql[] =
		"SELECT $1 > reltuples / 4 FROM pg_class"
		" WHERE oid = 'messages'::regclass";
	static const char analyze_sql[] =
		"SET default_statistics_target = 20;"
		"ANALYZE messages (thread_id, author_id, sent_at, has_patch),"
		"  patches (message_id), threads (started_at, last_at),"
		"  message_anchors, anchor_targets, authors, author_names;"
		"RESET default_statistics_target";

	if (added <= NEGLIGIBLE_GROWTH)
		return TRUE;

	g_autoptr(PGresult) grown = db_query(
		db, grown_sql,
		DB_PARAMS(db_int((gint64)added - NEGLIGIBLE_GROWTH)), error);
	return grown &&
	       (!db_get_bool(grown, 0, 0) || db_script(db, analyze_sql, error));
}

static gboolean
import_locked(Db *db, const MailSource *source, const char *const *paths,
	      MailTally *tally, GError **error)
{
	g_autoptr(RuleBook) book = rule_book_open(db, error);
	g_autoptr(GHashTable) cursors =
		book ? load_cursors(db, source->list, error) : NULL;
	if (!cursors)
		return FALSE;

	g_autoptr(Provenance) provenance = provenance_new(
		g_strdupv((char *[]){ (char *)source->list, NULL }),
		source->source_id,
		source->profile ? profile_name(source->profile) : NULL,
		source->archive_month, source->archive_base);
	g_autoptr(GHashTable) refused =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Import import = {
		.list = source->list,
		.input = mail_input_open(paths, cursors, source->is_unescaped,
					 error),
		.provenance = provenance,
		.rules = rule_book_get(book, provenance->profile, source->list),
		.tally = tally,
		.refused = refused,
	};
	if (!import.input)
		return FALSE;

	guint64 added_before = tally->added;
	progress_start("importing messages", 0);
	gboolean done =
		retry_set_aside(&import, db, book, error) &&
		run_pipeline(&import, db, error) &&
		analyze_if_grown(db, tally->added - added_before, error);
	progress_finish();
	g_clear_pointer(&import.input, mail_input_close);

	g_autofree char *problem = import.first_problem;
	if (done && problem)
		return fail(error, ANNALS_ERROR_INVALID, "%s", problem);
	if (problem)
		progress_warn("%s", problem);
	return done;
}

gboolean
mail_import(Db *db, const MailSource *source, const char *const *paths,
	    MailTally *tally, GError **error)
{
	const char *list = source->list;

	if (!*list || strlen(list) > MAX_LIST_BYTES ||
	    strpbrk(list, " \t\r\n/") || !g_utf8_validate(list, -1, NULL))
		return fail(error, ANNALS_ERROR_USAGE,
			    "invalid list name \"%s\"\n"
			    "hint: Give one word, such as pgsql-hackers.",
			    list);
	if (!writer_lock(db, WRITER_MAIL, error))
		return FALSE;

	gboolean done = import_locked(db, source, paths, tally, error);
	return writer_unlock(db, WRITER_MAIL, done ? error : NULL) && done;
}
