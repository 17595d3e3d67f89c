#include "query/mail/fates.h"

typedef struct {
	guint32 thread;
	gint64 began, ended;
} Period;

/*
 * The rows of thread_fate_periods for one fate. It may be that of most threads.
 */
typedef struct {
	Cached cached;
	guint count;
	Period all[];
} Periods;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Periods, cached_unref)

static Periods *
load_periods(Db *db, const MailScope *scope, const char *fate, GError **error)
{
	static const char sql[] =
		"SELECT thread_id, began, least(ended, $2)"
		"  FROM thread_fate_periods WHERE fate = $1";
	CacheKey key = { scope->stamp, g_str_hash(fate), MAIL_FATES };
	Periods *periods = cache_get(key);
	if (periods)
		return periods;

	g_autoptr(PGresult) rows = db_query(
		db, sql, DB_PARAMS(db_text(fate), db_time(END_OF_TIME)), error);
	if (!rows)
		return NULL;

	periods = cached_new(sizeof *periods + PQntuples(rows) * sizeof(Period),
			     NULL);
	periods->count = (guint)PQntuples(rows);
	for (int row = 0; row < PQntuples(rows); row++)
		periods->all[row] = (Period){ (guint32)db_get_int(rows, row, 0),
					      db_get_time(rows, row, 1),
					      db_get_time(rows, row, 2) };
	cache_put(key, periods);
	return periods;
}

Bitset *
threads_of_fate(Db *db, const MailScope *scope, const char *fate, guint32 limit,
		GError **error)
{
	g_autoptr(Periods) periods = load_periods(db, scope, fate, error);
	Bitset *threads = periods ? bitset_new(limit) : NULL;
	gint64 until = MIN(scope->until, END_OF_TIME);

	for (guint i = 0; periods && i < periods->count; i++) {
		const Period *period = &periods->all[i];

		if (period->thread < limit && period->began < until &&
		    until <= period->ended)
			bitset_add(threads, period->thread);
	}
	return threads;
}
