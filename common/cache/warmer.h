/*
 * common/cache/warmer.h - fills a server's cache before it is asked
 *
 * One thread reads ahead, a job at a time, on a connection of its own. It gives
 * up when the cache is nearly full, so that it never pushes out what callers
 * have really asked for.
 */
#pragma once

#include "common/db/db.h"

/*
 * A small part of a job, in a read-only transaction. Returns whether there is
 * more to do. A failure is left for a call to meet and report.
 */
typedef gboolean WarmStep(Db *db, gpointer job);

/*
 * Copies the job and returns at once. It will run in the project of "db", and
 * only if it is the first of its "name", which is made from db_cache_scope().
 */
void warmer_add(const Db *db, guint64 name, WarmStep *step, gconstpointer job,
		gsize size);

/* Call it before exiting, which frees what libpq's libraries are using. */
void warmer_stop(void);
