#include "common/parallel.h"

#include <sched.h>
#include <stdatomic.h>

#include "common/semaphore.h"

/* Counted, since a helper may get its turn after the loop has ended. */
struct ParallelLoop {
	ParallelFunc func;
	gpointer data;
	gsize count;
	atomic_size_t next;
	gint64 slow_from; /* or 0 */

	GMutex lock;
	GCond idle;
	guint joined, running;
	GError *error;
};

static _Thread_local gint64 slow_from;

void
parallel_give_way_after(gint64 time)
{
	slow_from = time;
}

guint
parallel_workers(void)
{
	static gsize workers;

	if (g_once_init_enter(&workers)) {
		cpu_set_t allowed;
		gboolean known =
			sched_getaffinity(0, sizeof allowed, &allowed) == 0;

		g_once_init_leave(&workers, known ? (guint)CPU_COUNT(&allowed) :
						    g_get_num_processors());
	}
	return (guint)workers;
}

static void
loop_clear(gpointer data)
{
	ParallelLoop *loop = data;

	g_mutex_clear(&loop->lock);
	g_cond_clear(&loop->idle);
}

static gboolean
loop_step(const ParallelLoop *loop, gsize index, guint worker, GError **error)
{
	static Semaphore *slow_lane;

	if (!loop->slow_from || g_get_monotonic_time() < loop->slow_from)
		return loop->func(index, worker, loop->data, error);
	if (g_once_init_enter(&slow_lane))
		g_once_init_leave(&slow_lane,
				  semaphore_new((int)parallel_workers()));

	gboolean entered = semaphore_enter(slow_lane, G_TIME_SPAN_SECOND);
	gboolean done = loop->func(index, worker, loop->data, error);
	if (entered)
		semaphore_leave(slow_lane);
	return done;
}

static void
loop_join(ParallelLoop *loop)
{
	GError *error = NULL;

	g_mutex_lock(&loop->lock);
	guint worker = loop->joined++;
	loop->running++;
	g_mutex_unlock(&loop->lock);

	for (gsize i; (i = atomic_fetch_add(&loop->next, 1)) < loop->count;)
		if (!loop_step(loop, i, worker, &error))
			atomic_store(&loop->next, loop->count);

	g_mutex_lock(&loop->lock);
	if (error && !loop->error)
		loop->error = g_steal_pointer(&error);
	if (--loop->running == 0)
		g_cond_signal(&loop->idle);
	g_mutex_unlock(&loop->lock);
	g_clear_error(&error);
}

static void
helper_run(gpointer loop, gpointer unused G_GNUC_UNUSED)
{
	loop_join(loop);
	g_atomic_rc_box_release_full(loop, loop_clear);
}

static GThreadPool *
helpers(void)
{
	static GThreadPool *pool;

	if (g_once_init_enter(&pool))
		g_once_init_leave(&pool,
				  g_thread_pool_new(helper_run, NULL,
						    (int)parallel_workers() - 1,
						    TRUE, NULL));
	return pool;
}

ParallelLoop *
parallel_start(gsize count, ParallelFunc func, gpointer data)
{
	ParallelLoop *loop = g_atomic_rc_box_new0(ParallelLoop);

	loop->func = func;
	loop->data = data;
	loop->count = count;
	loop->slow_from = slow_from;
	g_mutex_init(&loop->lock);
	g_cond_init(&loop->idle);

	for (gsize i = 1; i < MIN(count, parallel_workers()); i++)
		g_thread_pool_push(helpers(), g_atomic_rc_box_acquire(loop),
				   NULL);
	return loop;
}

gboolean
parallel_finish(ParallelLoop *loop, GError **error)
{
	loop_join(loop);

	g_mutex_lock(&loop->lock);
	while (loop->running > 0)
		g_cond_wait(&loop->idle, &loop->lock);
	GError *failure = g_steal_pointer(&loop->error);
	g_mutex_unlock(&loop->lock);
	g_atomic_rc_box_release_full(loop, loop_clear);

	if (!failure)
		return TRUE;
	g_propagate_error(error, failure);
	return FALSE;
}

gboolean
parallel_for(gsize count, ParallelFunc func, gpointer data, GError **error)
{
	return parallel_finish(parallel_start(count, func, data), error);
}
