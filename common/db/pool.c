/*
 * common/db/pool.c - a bounded pool of connections
 */
#include "common/db/pool.h"

#include "common/error.h"
#include "common/semaphore.h"

struct DbPool {
	DbOpener open;
	int size;
	GTimeSpan max_wait;
	Semaphore *semaphore;
	GMutex lock;
	GQueue idle; /* last used first: its server process has warm caches */
};

DbPool *
db_pool_new(DbOpener open, int size, GTimeSpan max_wait)
{
	DbPool *pool = g_new0(DbPool, 1);

	pool->open = open;
	pool->size = size;
	pool->max_wait = max_wait;
	pool->semaphore = semaphore_new(size);
	g_mutex_init(&pool->lock);
	return pool;
}

static Db *
pop_idle(DbPool *pool)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);

	return g_queue_pop_head(&pool->idle);
}

Db *
db_pool_take(DbPool *pool, GError **error)
{
	if (!semaphore_enter(pool->semaphore, pool->max_wait))
		return fail_null(error, ANNALS_ERROR_BUSY,
				 "all %d database connections are busy\n"
				 "hint: Try again shortly.",
				 pool->size);

	Db *db = pop_idle(pool);
	if (db) {
		for (PGresult *last; (last = PQgetResult(db_connection(db)));)
			PQclear(last);
		return db;
	}
	db = pool->open(error);
	if (!db)
		semaphore_leave(pool->semaphore);
	return db;
}

void
db_pool_return(DbPool *pool, Db *db)
{
	g_mutex_lock(&pool->lock);
	g_queue_push_head(&pool->idle, db);
	g_mutex_unlock(&pool->lock);
	semaphore_leave(pool->semaphore);
}

void
db_pool_discard(DbPool *pool, Db *db)
{
	db_close(db);
	semaphore_leave(pool->semaphore);
}

void
db_pool_close_idle(DbPool *pool)
{
	for (Db *db; (db = pop_idle(pool));)
		db_close(db);
}

DbPoolUsage
db_pool_usage(DbPool *pool)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
	DbPoolUsage usage = { .size = pool->size,
			      .idle = (int)pool->idle.length };

	semaphore_count(pool->semaphore, &usage.busy, &usage.waiting);
	return usage;
}
