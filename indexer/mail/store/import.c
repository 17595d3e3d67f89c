/*
 * indexer/mail/store/import.c - the pipeline of an import
 *
 * While one batch is stored, the next is parsed and the one after it is read.
 * Only the caller's thread uses the database.
 */
#include "indexer/mail/store/import.h"

#include "common/error.h"
#include "indexer/db/writer.h"
#include "indexer/mail/input/input.h"
#include "indexer/mail/store/edit.h"
#include "indexer/mail/store/screen.h"
#include "indexer/mail/store/set_aside.h"
#include "indexer/mail/store/withdraw.h"
#include "indexer/mail/transaction.h"
#include "indexer/progress.h"

/* Together these fit in a key of mail_cursors. */
#define MAX_LIST_BYTES 200
#define MAX_CURSOR_ORIGIN_BYTES 2000

/* So few new messages change no plan. */
#define NEGLIGIBLE_GROWTH 1000

typedef struct {
	const char *list;
	MailInput *input;
	Provenance *provenance;
	const MailRules *rules;
	MailTally *tally;
	GHashTable *refused; /* the SHA-256 of each that was reported */

	/* The reading thread's. */
	guint64 bad_files;
	char *first_problem;
} Import;

typedef struct {
	Import *import;
	GPtrArray *arrivals;
	GHashTable *by_name;	/* the same, by Message-ID */
	GPtrArray *withdrawals; /* of mail in earlier batches, as Arrivals */
	InboxLog *log;
	GHashTable *cursors;
	gsize bytes;
	gboolean is_retry; /* of mail that was set aside */
	guint twins, unreadable;
} Batch;

static Batch *
batch_new(Import *import)
{
	Batch *batch = g_new(Batch, 1);

	*batch = (Batch){
		.import = import,
		.arrivals = arrivals_new(),
		.by_name = g_hash_table_new(g_str_hash, g_str_equal),
		.withdrawals = arrivals_new(),
		.log = inbox_log_new(),
		.cursors = g_hash_table_new_full(g_str_hash, g_str_equal,
						 g_free, g_free),
	};
	return batch;
}

static void
batch_free(Batch *batch)
{
	g_hash_table_unref(batch->by_name);
	g_ptr_array_unref(batch->arrivals);
	g_ptr_array_unref(batch->withdrawals);
	inbox_log_free(batch->log);
	g_hash_table_unref(batch->cursors);
	g_free(batch);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

static Arrival *
add_item(Batch *batch, GPtrArray *arrivals, MailItem *item, char *message_id)
{
	Arrival *arrival = arrivals_add(arrivals, batch->import->provenance,
					batch->import->rules);

	batch->bytes += g_bytes_get_size(item->raw);
	arrival->origin = g_steal_pointer(&item->origin);
	arrival->raw = g_steal_pointer(&item->raw);
	arrival->arrived_at = item->arrived_at;
	arrival->message_id = message_id;
	arrival->is_withdrawal = item->kind == MAIL_ITEM_DELETION;
	return arrival;
}

static void
drop_arrival(Batch *batch, Arrival *arrival)
{
	g_hash_table_remove(batch->by_name, arrival->message_id);
	g_ptr_array_remove(batch->arrivals, arrival);
}

static void
take_message(Batch *batch, MailItem *item)
{
	gsize size = 0;
	const char *raw = g_bytes_get_data(item->raw, &size);
	g_autofree char *name = mail_message_id(raw, size);
	Arrival *twin = g_hash_table_lookup(batch->by_name, name);

	inbox_log_add(batch->log, item, name);
	if (item->kind == MAIL_ITEM_DELETION) {
		if (twin && g_bytes_equal(twin->raw, item->raw))
			drop_arrival(batch, twin);
		add_item(batch, batch->withdrawals, item,
			 g_steal_pointer(&name));
		return;
	}
	if (twin) {
		batch->twins++;
		if (!raw_completes(item->raw, twin->raw))
			return;
		drop_arrival(batch, twin);
	}

	Arrival *arrival =
		add_item(batch, batch->arrivals, item, g_steal_pointer(&name));
	g_hash_table_insert(batch->by_name, arrival->message_id, arrival);
}

static void
take_item(Batch *batch, MailItem *item)
{
	Import *import = batch->import;

	switch (item->kind) {
	case MAIL_ITEM_MESSAGE:
	case MAIL_ITEM_DELETION:
		take_message(batch, item);
		break;
	case MAIL_ITEM_PURGE:
	case MAIL_ITEM_REWRITE:
		inbox_log_add(batch->log, item, NULL);
		break;
	case MAIL_ITEM_UNREADABLE:
		progress_warn("%s", item->problem);
		batch->unreadable++;
		break;
	case MAIL_ITEM_BAD_FILE:
		if (import->bad_files++ == 0)
			import->first_problem = g_steal_pointer(&item->problem);
		else
			progress_warn("%s", item->problem);
		break;
	case MAIL_ITEM_CHECKPOINT:
		g_hash_table_insert(batch->cursors,
				    g_steal_pointer(&item->origin),
				    g_steal_pointer(&item->cursor));
		break;
	}
}

/* Returns the next Batch, or NULL at the end of the input. */
static gpointer
read_batch(gpointer data)
{
	Import *import = data;
	g_autoptr(Batch) batch = batch_new(import);
	guint items = 0;

	while (import->input && batch->arrivals->len < BATCH_MESSAGES &&
	       batch->bytes < BATCH_BYTES) {
		g_autoptr(MailItem) item = mail_input_next(import->input);

		if (!item) {
			g_clear_pointer(&import->input, mail_input_close);
			break;
		}
		take_item(batch, item);
		items++;

		/* A batch has the log of one repository. */
		if (item->ends_repository)
			break;
	}
	return items > 0 ? g_steal_pointer(&batch) : NULL;
}

static gboolean
save_cursors(Db *db, const Batch *batch, GError **error)
{
	static const char sql[] =
		"INSERT INTO mail_cursors AS c VALUES ($1, $2, $3)"
		" ON CONFLICT (list, origin) DO UPDATE SET cursor = $3"
		" WHERE c.cursor <> $3";
	GHashTableIter cursors;
	gpointer origin, cursor;

	g_hash_table_iter_init(&cursors, batch->cursors);
	while (g_hash_table_iter_next(&cursors, &origin, &cursor))
		if (strlen(origin) <= MAX_CURSOR_ORIGIN_BYTES &&
		    !db_exec(db, sql,
			     DB_PARAMS(db_text(batch->import->list),
				       db_text(origin), db_text(cursor)),
			     error))
			return FALSE;
	return TRUE;
}

static void
add_ids_by_fate(Ids *ids, const GPtrArray *arrivals, ArrivalFate fate)
{
	for (guint i = 0; i < arrivals->len; i++)
		if (((Arrival *)arrivals->pdata[i])->fate == fate)
			ids_add(ids, ((Arrival *)arrivals->pdata[i])->id);
}

static gboolean
store_changes(Db *db, GPtrArray *changes, gpointer data, GError **error)
{
	const Import *import = data;
	g_auto(MailEdit) edit = mail_edit(db);
	g_autoptr(GPtrArray) withdrawals = g_ptr_array_new();
	g_autoptr(GPtrArray) arrivals = g_ptr_array_new();
	g_autoptr(Ids) withdrawn = ids_new();
	g_autoptr(Ids) leaving = ids_new();
	g_autoptr(Ids) cross_posts = ids_new();

	for (guint i = 0; i < changes->len; i++) {
		Arrival *change = changes->pdata[i];

		g_ptr_array_add(change->is_withdrawal ? withdrawals : arrivals,
				change);
	}
	if (!screen_withdrawals(db, withdrawals, import->list, error))
		return FALSE;
	add_ids_by_fate(withdrawn, withdrawals, ARRIVAL_WITHDRAWS);
	add_ids_by_fate(leaving, withdrawals, ARRIVAL_LEAVES_LIST);

	/* The screening that spared the parser was a batch behind. */
	if (!mail_edit_erase(&edit, withdrawn, error) ||
	    !mail_edit_leave_list(&edit, leaving, import->list, error) ||
	    !screen_arrivals(db, arrivals, import->list, error) ||
	    !screen_withdrawn(db, arrivals, import->list, error))
		return FALSE;
	arrivals_prepare(arrivals);
	add_ids_by_fate(cross_posts, arrivals, ARRIVAL_CROSS_POST);
	return mail_edit_cross_post(&edit, cross_posts, import->list, error) &&
	       mail_edit_store(&edit, arrivals, error);
}

/* The withdrawals come first, since they are of earlier mail. */
static GPtrArray *
changes_of(const Batch *batch)
{
	GPtrArray *changes = g_ptr_array_new();

	g_ptr_array_extend(changes, batch->withdrawals, NULL, NULL);
	g_ptr_array_extend(changes, batch->arrivals, NULL, NULL);
	return changes;
}

static gboolean
store_batch(Db *db, gpointer data, GError **error)
{
	Batch *batch = data;
	const char *list = batch->import->list;

	if (!inbox_log_save(batch->log, db, batch->import->provenance,
			    batch->import->rules, batch->withdrawals, error))
		return FALSE;

	g_autoptr(GPtrArray) changes = changes_of(batch);
	if (!store_all_but_refused(db, changes, store_changes, batch->import,
				   error))
		return FALSE;
	for (guint i = 0; i < changes->len; i++) {
		Arrival *change = changes->pdata[i];

		if (change->refusal) {
			if (!set_aside_for_import(db, change, list, error))
				return FALSE;
		} else if ((batch->is_retry || change->is_withdrawal) &&
			   !set_aside_drop(db, change, list, error)) {
			return FALSE;
		}
	}

	/*
	 * The cursors go in the batch's transaction. Saved earlier, a crash
	 * would skip these messages for good.
	 */
	return save_cursors(db, batch, error);
}

static void
report_change(Import *import, const Arrival *change)
{
	MailTally *tally = import->tally;

	if (change->refusal) {
		if (g_hash_table_add(import->refused,
				     g_strdup(change->sha256))) {
			set_aside_report(change, "import for this list");
			tally->set_aside++;
		}
		return;
	}
	if (arrival_is_stored(change))
		arrival_report_problems(change);
	tally->added += change->fate == ARRIVAL_NEW;
	tally->unparsed += change->fate == ARRIVAL_NEW && change->problem;
	tally->completed += change->fate == ARRIVAL_REPLACES;
	tally->cross_posted += change->fate == ARRIVAL_CROSS_POST;
	tally->known += change->fate == ARRIVAL_KNOWN && !change->is_withdrawal;
	tally->withdrawn += change->fate == ARRIVAL_WITHDRAWS ||
			    change->fate == ARRIVAL_LEAVES_LIST;
}

static gboolean
commit_batch(Db *db, Batch *batch, GError **error)
{
	if (!mail_transaction(db, store_batch, batch, error))
		return FALSE;

	g_autoptr(GPtrArray) changes = changes_of(batch);
	progress_advance(batch->arrivals->len);
	for (guint i = 0; i < changes->len; i++)
		report_change(batch->import, changes->pdata[i]);
	batch->import->tally->known += batch->twins;
	batch->import->tally->unreadable += batch->unreadable;
	return TRUE;
}

static gboolean
retry_one(Import *import, Db *db, RuleBook *book, const char *sha256,
	  GError **error)
{
	static const char sql[] =
		"SELECT " ARRIVAL_COLUMNS("ARRAY[list]") ", origin, is_withdrawal"
		"  FROM set_aside_messages WHERE list = $1 AND raw_sha256 = $2";
	g_autoptr(Batch) batch = batch_new(import);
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
		return commit_batch(db, batch, error);
	report_change(import, arrival);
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
	Batch *batch = data;

	return screen_arrivals(db, batch->arrivals, batch->import->list, error);
}

static gboolean
run_pipeline(Import *import, Db *db, GError **error)
{
	g_autoptr(Batch) prepared = NULL;
	g_autoptr(Batch) read = read_batch(import);

	/* A lone batch has nothing to overlap with. */
	if (!import->input)
		return !read || commit_batch(db, read, error);

	while (prepared || read) {
		if (read && !mail_transaction(db, screen_batch, read, error))
			return FALSE;

		GThread *reading = g_thread_new("read", read_batch, import);
		ParallelLoop *preparing =
			read ? arrivals_start_preparing(read->arrivals) : NULL;
		gboolean stored =
			!prepared || commit_batch(db, prepared, error);

		g_clear_pointer(&prepared, batch_free);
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

static Provenance *
provenance_of(const MailSource *source)
{
	const char *lists[] = { source->list, NULL };
	Provenance *provenance = provenance_new();

	*provenance = (Provenance){
		g_strdupv((char **)lists),
		source->source_id,
		source->profile ? g_strdup(profile_name(source->profile)) :
				  NULL,
		g_strdup(source->archive_month),
		g_strdup(source->archive_base),
	};
	return provenance;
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

	g_autoptr(Provenance) provenance = provenance_of(source);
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
