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
	GAsyncQueue *tasks;
	GThread *thread;
	atomic_bool stopping;
} warmer;

static void
task_free(Task *task)
{
	g_free(task->job);
	g_free(task);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_free)

/* A transaction for each step, so that none holds up an install. */
static void
run_task(const Task *task)
{
	g_autoptr(Db) db = reader_open(task->project, NULL);

	while (db && !warmer.stopping && cache_room() > MIN_ROOM_BYTES &&
	       db_script(db, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
			 NULL) &&
	       task->step(db, task->job) && db_script(db, "COMMIT", NULL))
		;
}

static gpointer
run_tasks(gpointer unused G_GNUC_UNUSED)
{
	for (;;) {
		g_autoptr(Task) task = g_async_queue_pop(warmer.tasks);

		if (warmer.stopping)
			return NULL;
		run_task(task);
	}
}

void
warmer_add(const Db *db, guint64 name, WarmStep *step, gconstpointer job,
	   gsize size)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warmer.lock);

	if (warmer.stopping)
		return;
	if (!warmer.thread) {
		warmer.names = g_hash_table_new(NULL, NULL);
		warmer.tasks = g_async_queue_new();
		warmer.thread = g_thread_new("warmer", run_tasks, NULL);
	}
	if (g_hash_table_add(warmer.names, GSIZE_TO_POINTER(name))) {
		Task task = { db_owner(db), step, g_memdup2(job, size) };

		g_async_queue_push(warmer.tasks, g_memdup2(&task, sizeof task));
	}
}

void
warmer_stop(void)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warmer.lock);

	warmer.stopping = TRUE;
	if (warmer.thread) {
		/* An empty task wakes it. */
		g_async_queue_push(warmer.tasks, g_new0(Task, 1));
		g_thread_join(g_steal_pointer(&warmer.thread));
	}
}
