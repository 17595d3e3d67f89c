/*
 * common/db/pool.h - connections, shared between threads
 *
 * They are opened when first needed, so an unused pool costs nothing and one
 * that lost its database recovers by itself.
 */
#pragma once

#include "common/db/db.h"

typedef struct DbPool DbPool;

typedef Db *(*DbOpener)(GError **error);

/* It lives as long as the process. */
DbPool *db_pool_new(DbOpener open, int size, GTimeSpan max_wait);

/*
 * Waits for a connection, in order of arrival. Fails with ANNALS_ERROR_BUSY
 * if none comes free in time.
 */
Db *db_pool_take(DbPool *pool, GError **error);

/* The connection may still be waiting for the answer to its last command. */
void db_pool_return(DbPool *pool, Db *db);

/* Closes a taken connection instead. */
void db_pool_discard(DbPool *pool, Db *db);

/* Closes those not in use, as when one was found to be dead. */
void db_pool_close_idle(DbPool *pool);

typedef struct {
	int size, busy, idle, waiting;
} DbPoolUsage;

DbPoolUsage db_pool_usage(DbPool *pool);
