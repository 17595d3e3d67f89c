/*
 * common/semaphore.c - a fair counting semaphore
 */
#include "common/semaphore.h"

struct Semaphore {
	GMutex lock;
	int places, inside;
	GQueue waiters;
};

typedef struct {
	GCond woken;
	gboolean admitted;
} Waiter;

Semaphore *
semaphore_new(int places)
{
	Semaphore *semaphore = g_new0(Semaphore, 1);

	g_mutex_init(&semaphore->lock);
	semaphore->places = places;
	return semaphore;
}

void
semaphore_free(Semaphore *semaphore)
{
	g_mutex_clear(&semaphore->lock);
	g_free(semaphore);
}

gboolean
semaphore_enter(Semaphore *semaphore, GTimeSpan max_wait)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&semaphore->lock);

	if (semaphore->inside < semaphore->places) {
		semaphore->inside++;
		return TRUE;
	}

	gint64 deadline = g_get_monotonic_time() + max_wait;
	Waiter waiter = { .admitted = FALSE };

	g_cond_init(&waiter.woken);
	g_queue_push_tail(&semaphore->waiters, &waiter);
	while (!waiter.admitted &&
	       g_cond_wait_until(&waiter.woken, &semaphore->lock, deadline))
		continue;
	if (!waiter.admitted)
		g_queue_remove(&semaphore->waiters, &waiter);
	g_cond_clear(&waiter.woken);
	return waiter.admitted;
}

void
semaphore_leave(Semaphore *semaphore)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&semaphore->lock);
	Waiter *next = g_queue_pop_head(&semaphore->waiters);

	/* The place is handed over, so that no newcomer can take it. */
	if (next) {
		next->admitted = TRUE;
		g_cond_signal(&next->woken);
	} else {
		semaphore->inside--;
	}
}

void
semaphore_count(Semaphore *semaphore, int *inside, int *waiting)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&semaphore->lock);

	*inside = semaphore->inside;
	*waiting = (int)semaphore->waiters.length;
}
