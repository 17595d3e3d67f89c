/*
 * common/db/pool.h - connections, shared between threads
 *
 * They are opened when first needed, so an unused pool costs nothing and one
 * that lost its database recovers by itself. Pools and quotas live as long as
 * the process.
 */
#pragma once

#include "common/db/db.h"

typedef struct DbPool DbPool;

/*
 * A limit on the connections of several pools together. To stay within it, a
 * pool closes the idle connection of another that has lain unused the longest.
 *
 * A pool gets a connection only while it uses fewer than the quota has unused.
 * So one whose database hangs can hold at most half of the quota, a second such
 * pool half of the rest, and so on, which leaves room for the healthy ones.
 */
typedef struct DbQuota DbQuota;

DbQuota *db_quota_new(int size);

typedef Db *(*DbOpener)(gpointer data, GError **error);

DbPool *db_pool_new(DbQuota *quota, DbOpener open, gpointer data, int size,
		    GTimeSpan max_wait);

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
