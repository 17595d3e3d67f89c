/*
 * common/watchdog.h - one thread that looks in on things several times a second
 *
 * It sleeps while there is nothing to watch. Adding and removing a watch are
 * cheap enough to do for every call.
 */
#pragma once

#include <glib.h>

typedef struct {
	/* Must not block. "now" is as g_get_monotonic_time(). */
	void (*check)(gpointer data, gint64 now);
	gpointer data;
	GList link; /* the watchdog's own */
} Watch;

void watchdog_add(Watch *watch);

/* Once this returns, the watch's function is not running and never will. */
void watchdog_remove(Watch *watch);
