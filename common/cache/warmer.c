#include "common/cache/warmer.h"

#include "common/cache/cache.h"
#include "common/project/reader.h"

#define MIN_ROOM_BYTES ((gsize)64 << 20)

typedef struct {
	Project *project;
	WarmStep *step;
	gpointer job;
} Task;

static struct {
	GMutex lock;
	GHashTable *names; /* of the jobs so far */
	GThreadPool *pool;
	atomic_bool stopping;
} warmer;

/* A transaction for each step, so that none holds up an install. */
static void
run_task(gpointer data, G_GNUC_UNUSED gpointer unused)
{
	g_autofree Task *task = data;
	g_autofree gpointer job = task->job;
	g_autoptr(Db) db =
		warmer.stopping ? NULL : reader_open(task->project, NULL);

	while (db && !warmer.stopping && cache_room() > MIN_ROOM_BYTES &&
	       db_script(db, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
			 NULL) &&
	       task->step(db, job) && db_script(db, "COMMIT", NULL))
		;
}

void
warmer_add(const Db *db, guint64 name, WarmStep *step, gconstpointer job,
	   gsize size)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warmer.lock);

	if (warmer.stopping)
		return;
	if (!warmer.pool) {
		warmer.names = g_hash_table_new(NULL, NULL);
		warmer.pool = g_thread_pool_new(run_task, NULL, 1, TRUE, NULL);
	}
	if (g_hash_table_add(warmer.names, GSIZE_TO_POINTER(name))) {
		Task task = { db_owner(db), step, g_memdup2(job, size) };

		g_thread_pool_push(warmer.pool, g_memdup2(&task, sizeof task),
				   NULL);
	}
}

void
warmer_stop(void)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warmer.lock);

	warmer.stopping = TRUE;
	if (warmer.pool)
		g_thread_pool_free(g_steal_pointer(&warmer.pool), FALSE, TRUE);
}
