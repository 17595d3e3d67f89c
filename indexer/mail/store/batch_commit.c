/*
 * indexer/mail/store/batch_commit.c - storing a batch, and counting what it did
 */
#include "indexer/mail/store/batch.h"
#include "indexer/mail/store/edit.h"
#include "indexer/mail/store/screen.h"
#include "indexer/mail/store/set_aside.h"
#include "indexer/mail/transaction.h"
#include "indexer/progress.h"

static gboolean
save_cursors(Db *db, const MailBatch *batch, GError **error)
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
changes_of(const MailBatch *batch)
{
	GPtrArray *changes = g_ptr_array_new();

	g_ptr_array_extend(changes, batch->withdrawals, NULL, NULL);
	g_ptr_array_extend(changes, batch->arrivals, NULL, NULL);
	return changes;
}

static gboolean
store_batch(Db *db, gpointer data, GError **error)
{
	MailBatch *batch = data;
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

void
import_report(Import *import, const Arrival *change)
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

gboolean
mail_batch_commit(Db *db, MailBatch *batch, GError **error)
{
	if (!mail_transaction(db, store_batch, batch, error))
		return FALSE;

	g_autoptr(GPtrArray) changes = changes_of(batch);
	progress_advance(batch->arrivals->len);
	for (guint i = 0; i < changes->len; i++)
		import_report(batch->import, changes->pdata[i]);
	batch->import->tally->known += batch->twins;
	batch->import->tally->unreadable += batch->unreadable;
	return TRUE;
}
