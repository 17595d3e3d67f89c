/*
 * indexer/mail/store/batch_read.c - filling a batch, without the database
 */
#include "indexer/mail/store/batch.h"
#include "indexer/mail/store/screen.h"
#include "indexer/progress.h"

MailBatch *
mail_batch_new(Import *import)
{
	MailBatch *batch = g_new(MailBatch, 1);

	*batch = (MailBatch){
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

void
mail_batch_free(MailBatch *batch)
{
	g_hash_table_unref(batch->by_name);
	g_ptr_array_unref(batch->arrivals);
	g_ptr_array_unref(batch->withdrawals);
	inbox_log_free(batch->log);
	g_hash_table_unref(batch->cursors);
	g_free(batch);
}

static Arrival *
add_item(MailBatch *batch, GPtrArray *arrivals, MailItem *item,
	 char *message_id)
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
drop_arrival(MailBatch *batch, Arrival *arrival)
{
	g_hash_table_remove(batch->by_name, arrival->message_id);
	g_ptr_array_remove(batch->arrivals, arrival);
}

static void
take_message(MailBatch *batch, MailItem *item)
{
	g_autofree char *name = raw_message_id(item->raw);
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
take_item(MailBatch *batch, MailItem *item)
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
		if (!import->first_problem)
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

gpointer
mail_batch_read(gpointer data)
{
	Import *import = data;
	g_autoptr(MailBatch) batch = mail_batch_new(import);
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
