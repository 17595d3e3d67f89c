/*
 * common/semaphore.h - lets so many threads in at once, in order of arrival
 *
 * A plain condition variable lets newcomers overtake, which under load starves
 * a few callers for seconds.
 */
#pragma once

#include <glib.h>

typedef struct Semaphore Semaphore;

Semaphore *semaphore_new(int places);
void semaphore_free(Semaphore *semaphore);

/* FALSE if no place came free in time; otherwise the caller must leave. */
gboolean semaphore_enter(Semaphore *semaphore, GTimeSpan max_wait);
void semaphore_leave(Semaphore *semaphore);

void semaphore_count(Semaphore *semaphore, int *inside, int *waiting);
