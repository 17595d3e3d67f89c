/*
 * common/turnstile.h - lets so many threads in at once, in order of arrival
 *
 * A plain condition variable lets newcomers overtake, which under load starves
 * a few callers for seconds.
 */
#pragma once

#include <glib.h>

typedef struct Turnstile Turnstile;

Turnstile *turnstile_new(int places);
void turnstile_free(Turnstile *turnstile);

/* FALSE if no place came free in time; otherwise the caller must leave. */
gboolean turnstile_enter(Turnstile *turnstile, GTimeSpan max_wait);
void turnstile_leave(Turnstile *turnstile);

void turnstile_count(Turnstile *turnstile, int *inside, int *waiting);
