/*
 * common/watchdog.c - the watching thread
 */
#include "common/watchdog.h"

#define INTERVAL (50 * G_TIME_SPAN_MILLISECOND)

static GMutex lock;
static GCond wanted;
static GQueue watches;
static GThread *thread;

G_NORETURN static gpointer
check_watches(G_GNUC_UNUSED gpointer data)
{
	for (;;) {
		g_usleep(INTERVAL);

		g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
		gint64 now = g_get_monotonic_time();

		for (GList *link = watches.head; link; link = link->next) {
			const Watch *watch = link->data;

			watch->check(watch->data, now);
		}
		if (g_queue_is_empty(&watches))
			g_cond_wait(&wanted, &lock);
	}
}

void
watchdog_add(Watch *watch)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	watch->link = (GList){ .data = watch };
	g_queue_push_tail_link(&watches, &watch->link);
	if (!thread)
		thread = g_thread_new("watchdog", check_watches, NULL);
	g_cond_signal(&wanted);
}

void
watchdog_remove(Watch *watch)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	g_queue_unlink(&watches, &watch->link);
}
