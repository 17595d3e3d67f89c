#include "indexer/backlog.h"

#include "indexer/progress.h"

gboolean
backlog_drain(Db *db, const Backlog *backlog, RoundFunc *func, gpointer data,
	      GError **error)
{
	const Ids *ids = backlog->ids;
	g_autoptr(Ids) round = ids_new();
	gboolean ok = TRUE;
	gint64 size = 0;

	progress_start(backlog->step, ids->len);
	for (guint i = 0; ok && i < ids->len; i++) {
		ids_add(round, ids_data(ids)[i]);
		if (backlog->sizes)
			size += ids_data(backlog->sizes)[i];
		if (i + 1 == ids->len || round->len == backlog->max_ids ||
		    (backlog->sizes && size >= backlog->max_size)) {
			ok = func(db, round, data, error);
			progress_advance(round->len);
			g_array_set_size(round, 0);
			size = 0;
		}
	}
	progress_finish();
	return ok;
}
