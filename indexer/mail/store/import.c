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
#include "indexer/mail/store/rule_book.h"
#include "indexer/mail/store/screen.h"
#include "indexer/mail/transaction.h"
#include "indexer/progress.h"

#define MAX_LIST_BYTES 200

typedef struct {
	const char *list;
	MailInput *input;
	Provenance *provenance;
	const MailRules *rules;
	MailTally *tally;

	/* The reading thread's. */
	guint64 bad_files;
	char *first_problem;
} Import;

typedef struct {
	Import *import;
	GPtrArray *arrivals;
	GHashTable *by_name;	/* the same, by Message-ID */
	GPtrArray *withdrawals; /* of mail in earlier batches, as Arrivals */
	GHashTable *cursors;
	gsize bytes;
	MailTally tally;
} Batch;

static void
batch_free(Batch *batch)
{
	g_hash_table_unref(batch->by_name);
	g_ptr_array_unref(batch->arrivals);
	g_ptr_array_unref(batch->withdrawals);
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

	if (item->kind == MAIL_ITEM_DELETION) {
		if (twin && g_bytes_equal(twin->raw, item->raw))
			drop_arrival(batch, twin);
		add_item(batch, batch->withdrawals, item,
			 g_steal_pointer(&name));
		return;
	}
	if (twin) {
		batch->tally.known++;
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
	case MAIL_ITEM_UNREADABLE:
		progress_warn("%s", item->problem);
		batch->tally.unreadable++;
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
	g_autoptr(Batch) batch = g_new(Batch, 1);
	guint items = 0;

	*batch = (Batch){
		.import = import,
		.arrivals = arrivals_new(),
		.by_name = g_hash_table_new(g_str_hash, g_str_equal),
		.withdrawals = arrivals_new(),
		.cursors = g_hash_table_new_full(g_str_hash, g_str_equal,
						 g_free, g_free),
	};
	while (import->input && batch->arrivals->len < BATCH_MESSAGES &&
	       batch->bytes < BATCH_BYTES) {
		g_autoptr(MailItem) item = mail_input_next(import->input);

		if (!item) {
			g_clear_pointer(&import->input, mail_input_close);
			break;
		}
		take_item(batch, item);
		items++;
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
		if (!db_exec(db, sql,
			     DB_PARAMS(db_text(batch->import->list),
				       db_text(origin), db_text(cursor)),
			     error))
			return FALSE;
	return TRUE;
}

static gboolean
store_batch(Db *db, gpointer data, GError **error)
{
	Batch *batch = data;
	MailTally *tally = &batch->tally;
	const char *list = batch->import->list;
	g_auto(MailEdit) edit = mail_edit(db);
	g_autoptr(Ids) withdrawn = ids_new();
	g_autoptr(Ids) cross_posts = ids_new();

	/* The first screening, which spared the parser, was a batch behind. */
	if (!screen_withdrawals(db, batch->withdrawals, withdrawn, error) ||
	    !mail_edit_erase(&edit, withdrawn, error) ||
	    !screen_arrivals(db, batch->arrivals, list, error))
		return FALSE;
	arrivals_prepare(batch->arrivals);

	tally->withdrawn = withdrawn->len;
	for (guint i = 0; i < batch->arrivals->len; i++) {
		const Arrival *arrival = batch->arrivals->pdata[i];

		tally->added += arrival->fate == ARRIVAL_NEW;
		tally->unparsed +=
			arrival->fate == ARRIVAL_NEW && arrival->problem;
		tally->completed += arrival->fate == ARRIVAL_REPLACES;
		tally->known += arrival->fate == ARRIVAL_KNOWN;
		if (arrival->fate == ARRIVAL_CROSS_POST)
			ids_add(cross_posts, arrival->id);
	}
	tally->cross_posted = cross_posts->len;

	/*
	 * The cursors go in the batch's transaction. Saved earlier, a crash
	 * would skip these messages for good.
	 */
	return mail_edit_cross_post(&edit, cross_posts, list, error) &&
	       mail_edit_store(&edit, batch->arrivals, error) &&
	       save_cursors(db, batch, error);
}

static gboolean
commit_batch(Db *db, Batch *batch, GError **error)
{
	MailTally *total = batch->import->tally;

	if (!mail_transaction(db, store_batch, batch, error))
		return FALSE;
	progress_advance(batch->arrivals->len);
	total->added += batch->tally.added;
	total->unparsed += batch->tally.unparsed;
	total->completed += batch->tally.completed;
	total->cross_posted += batch->tally.cross_posted;
	total->known += batch->tally.known;
	total->withdrawn += batch->tally.withdrawn;
	total->unreadable += batch->tally.unreadable;
	return TRUE;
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

	while (prepared || read) {
		if (read && !mail_transaction(db, screen_batch, read, error))
			return FALSE;

		GThread *reading = g_thread_new("read", read_batch, import);
		GThread *preparing =
			arrivals_start_preparing(read ? read->arrivals : NULL);
		gboolean stored =
			!prepared || commit_batch(db, prepared, error);

		g_clear_pointer(&prepared, batch_free);
		g_thread_join(preparing);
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
		"SELECT $1 > 1000 + reltuples / 4 FROM pg_class"
		" WHERE oid = 'messages'::regclass";
	static const char analyze_sql[] =
		"SET default_statistics_target = 20;"
		"ANALYZE messages (thread_id, author_id, sent_at, has_patch),"
		"  patches (message_id), threads (started_at, last_at),"
		"  message_anchors, anchor_targets, authors, author_names;"
		"RESET default_statistics_target";
	g_autoptr(PGresult) grown = db_query(
		db, grown_sql, DB_PARAMS(db_int((gint64)added)), error);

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
	Import import = {
		.list = source->list,
		.input = mail_input_open(paths, cursors, error),
		.provenance = provenance,
		.rules = rule_book_get(book, provenance->profile, source->list),
		.tally = tally,
	};
	if (!import.input)
		return FALSE;

	guint64 added_before = tally->added;
	progress_start("importing messages", 0);
	gboolean done =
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
