/*
 * common/turnstile.c - a fair counting semaphore
 */
#include "common/turnstile.h"

struct Turnstile {
	GMutex lock;
	int places, inside;
	GQueue waiters;
};

typedef struct {
	GCond woken;
	gboolean admitted;
} Waiter;

Turnstile *
turnstile_new(int places)
{
	Turnstile *turnstile = g_new0(Turnstile, 1);

	g_mutex_init(&turnstile->lock);
	turnstile->places = places;
	return turnstile;
}

void
turnstile_free(Turnstile *turnstile)
{
	g_mutex_clear(&turnstile->lock);
	g_free(turnstile);
}

gboolean
turnstile_enter(Turnstile *turnstile, GTimeSpan max_wait)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turnstile->lock);

	if (turnstile->inside < turnstile->places) {
		turnstile->inside++;
		return TRUE;
	}

	gint64 deadline = g_get_monotonic_time() + max_wait;
	Waiter waiter = { .admitted = FALSE };

	g_cond_init(&waiter.woken);
	g_queue_push_tail(&turnstile->waiters, &waiter);
	while (!waiter.admitted &&
	       g_cond_wait_until(&waiter.woken, &turnstile->lock, deadline))
		continue;
	if (!waiter.admitted)
		g_queue_remove(&turnstile->waiters, &waiter);
	g_cond_clear(&waiter.woken);
	return waiter.admitted;
}

void
turnstile_leave(Turnstile *turnstile)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turnstile->lock);
	Waiter *next = g_queue_pop_head(&turnstile->waiters);

	/* The place is handed over, so that no newcomer can take it. */
	if (next) {
		next->admitted = TRUE;
		g_cond_signal(&next->woken);
	} else {
		turnstile->inside--;
	}
}

void
turnstile_count(Turnstile *turnstile, int *inside, int *waiting)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turnstile->lock);

	*inside = turnstile->inside;
	*waiting = (int)turnstile->waiters.length;
}
