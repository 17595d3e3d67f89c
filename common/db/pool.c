/*
 * common/db/pool.c - bounded pools of connections, under a common quota
 */
#include "common/db/pool.h"

#include "common/error.h"
#include "common/semaphore.h"

struct DbQuota {
	GMutex lock;
	GCond freed;
	int size, busy;
	GQueue idle; /* last used first: its server process has warm caches */
};

struct DbPool {
	DbQuota *quota;
	DbOpener open;
	gpointer data;
	int size;
	GTimeSpan max_wait;
	Semaphore *semaphore;
	int busy, idle; /* under the quota's lock */
};

typedef struct {
	DbPool *pool;
	Db *db;
} Idle;

DbQuota *
db_quota_new(int size)
{
	DbQuota *quota = g_new0(DbQuota, 1);

	g_mutex_init(&quota->lock);
	g_cond_init(&quota->freed);
	quota->size = size;
	return quota;
}

DbPool *
db_pool_new(DbQuota *quota, DbOpener open, gpointer data, int size,
	    GTimeSpan max_wait)
{
	DbPool *pool = g_new(DbPool, 1);

	*pool = (DbPool){ .quota = quota,
			  .open = open,
			  .data = data,
			  .size = size,
			  .max_wait = max_wait,
			  .semaphore = semaphore_new(size) };
	return pool;
}

/* The caller of these two holds the quota's lock. */

static Db *
remove_idle(DbQuota *quota, GList *link)
{
	g_autofree Idle *idle = link->data;

	g_queue_delete_link(&quota->idle, link);
	idle->pool->idle--;
	return idle->db;
}

static Db *
pop_idle(DbPool *pool)
{
	for (GList *link = pool->quota->idle.head; link; link = link->next)
		if (((Idle *)link->data)->pool == pool)
			return remove_idle(pool->quota, link);
	return NULL;
}

/* Sets *db to an idle connection; or makes room for one, and sets NULL. */
static gboolean
enter_quota(DbPool *pool, gint64 deadline, Db **db)
{
	DbQuota *quota = pool->quota;
	g_autoptr(Db) oldest = NULL; /* closed once the lock is free */
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&quota->lock);

	while (pool->busy >= quota->size - quota->busy)
		if (!g_cond_wait_until(&quota->freed, &quota->lock, deadline))
			return FALSE;
	pool->busy++;
	quota->busy++;
	*db = pop_idle(pool);
	if (quota->busy + (int)quota->idle.length > quota->size)
		oldest = remove_idle(quota, quota->idle.tail);
	return TRUE;
}

/* Gives up a taken place. "db" becomes idle, unless it is NULL. */
static void
leave(DbPool *pool, Db *db)
{
	DbQuota *quota = pool->quota;

	g_mutex_lock(&quota->lock);
	if (db) {
		Idle idle = { pool, db };

		g_queue_push_head(&quota->idle, g_memdup2(&idle, sizeof idle));
		pool->idle++;
	}
	pool->busy--;
	quota->busy--;
	g_cond_broadcast(&quota->freed);
	g_mutex_unlock(&quota->lock);
	semaphore_leave(pool->semaphore);
}

Db *
db_pool_take(DbPool *pool, GError **error)
{
	gint64 deadline = g_get_monotonic_time() + pool->max_wait;
	Db *db;

	if (!semaphore_enter(pool->semaphore, pool->max_wait))
		return fail_null(error, ANNALS_ERROR_BUSY,
				 "all %d database connections are busy\n"
				 "hint: Try again shortly.",
				 pool->size);
	if (!enter_quota(pool, deadline, &db)) {
		semaphore_leave(pool->semaphore);
		return fail_null(
			error, ANNALS_ERROR_BUSY,
			"this project's share of the server's %d database connections is busy\n"
			"hint: Try again shortly.",
			pool->quota->size);
	}

	if (db) {
		for (PGresult *last; (last = PQgetResult(db_connection(db)));)
			PQclear(last);
		return db;
	}
	db = pool->open(pool->data, error);
	if (!db)
		leave(pool, NULL);
	return db;
}

void
db_pool_return(DbPool *pool, Db *db)
{
	leave(pool, db);
}

void
db_pool_discard(DbPool *pool, Db *db)
{
	db_close(db);
	leave(pool, NULL);
}

void
db_pool_close_idle(DbPool *pool)
{
	for (;;) {
		g_mutex_lock(&pool->quota->lock);
		g_autoptr(Db) db = pop_idle(pool);
		g_mutex_unlock(&pool->quota->lock);

		if (!db)
			return;
	}
}

DbPoolUsage
db_pool_usage(DbPool *pool)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->quota->lock);
	DbPoolUsage usage = { pool->size, pool->busy, pool->idle, 0 };
	int admitted;

	/* Some that the semaphore has let in may wait for the quota. */
	semaphore_count(pool->semaphore, &admitted, &usage.waiting);
	usage.waiting += admitted - pool->busy;
	return usage;
}
