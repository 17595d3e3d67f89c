/*
 * common/parallel.h - one loop, on every core
 */
#pragma once

#include <glib.h>

/*
 * "worker" is below parallel_workers(), and no two running calls of one loop
 * share it: use it to index scratch space.
 */
typedef gboolean (*ParallelFunc)(gsize index, guint worker, gpointer data,
				 GError **error);

guint parallel_workers(void);

/*
 * From this g_get_monotonic_time() on, the calling thread's loops are slow
 * ones. All of those together run no more steps at once than there are cores.
 */
void parallel_give_way_after(gint64 time);

/*
 * Calls "func" for each index below "count", starting them in ascending
 * order. The caller takes part and shared threads help as they come free, so
 * a short loop never waits for a thread and loops of several callers never
 * crowd the machine. The first failure ends the loop and is returned. Loops do
 * not nest.
 */
gboolean parallel_for(gsize count, ParallelFunc func, gpointer data,
		      GError **error);

/*
 * parallel_for() in two halves. The loop begins on every core but one, which is
 * left for what the caller does meanwhile. To finish it, the caller joins in.
 */
typedef struct ParallelLoop ParallelLoop;

ParallelLoop *parallel_start(gsize count, ParallelFunc func, gpointer data);
gboolean parallel_finish(ParallelLoop *loop, GError **error);
