#include "query/code/warm.h"

#include "common/db/reader.h"
#include "common/history/file.h"
#include "common/history/segments.h"
#include "common/history/tree.h"

#define PAGES_PER_STEP 1024
#define FILES_PER_STEP 128

/* Warming never pushes out what callers have really asked for. */
#define MIN_ROOM_BYTES ((gsize)64 << 20)

typedef struct {
	guint64 stamp;
	CommitId commit;
	guint32 segment, page, file; /* how far it has come */
} Job;

static struct {
	GMutex lock;
	GHashTable *asked; /* each stamp plus commit that has had its job */
	GAsyncQueue *jobs;
	GThread *thread;
	atomic_bool stopping;
} warmer;

static gboolean
warm_postings(Store *store, const Segments *segments, Job *job)
{
	const Segment *segment =
		&g_array_index(segments->segments, Segment, job->segment);
	gboolean warmed = store_warm_postings(store, segment, job->page,
					      PAGES_PER_STEP, NULL);

	job->page += PAGES_PER_STEP;
	if (job->page >= segment->pages) {
		job->segment++;
		job->page = 0;
	}
	return warmed;
}

static gboolean
warm_files(Store *store, Job *job)
{
	g_autoptr(Tree) tree = store_tree(store, job->commit, NULL);
	g_autoptr(Ids) ids = ids_new();

	while (tree && job->file < tree->count && ids->len < FILES_PER_STEP)
		ids_add(ids, tree->entries[job->file++].version);

	g_autoptr(GPtrArray) files =
		store_files(store, ids_data(ids), ids->len, NULL);
	for (guint i = 0; files && i < files->len; i++)
		file_sketch(files->pdata[i]);
	return files && files->len > 0;
}

/*
 * Returns whether there is more to do. A failure is left for a call to report.
 */
static gboolean
warm_step(Db *db, Job *job)
{
	g_autoptr(Store) store = store_open(db, STORE_LIVE, NULL);
	const Segments *segments = store ? store_segments(store, NULL) : NULL;

	if (!segments || store->stamp != job->stamp ||
	    store->last_commit < job->commit)
		return FALSE;
	if (job->segment < segments->segments->len)
		return warm_postings(store, segments, job);
	return warm_files(store, job);
}

/* A transaction for each step, so that none holds up an install. */
static void
warm_job(Job *job)
{
	g_autoptr(Db) db = reader_open(NULL);

	while (db && !warmer.stopping && cache_room() > MIN_ROOM_BYTES &&
	       db_script(db, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
			 NULL) &&
	       warm_step(db, job) && db_script(db, "COMMIT", NULL))
		;
}

static gpointer
warm_run(gpointer unused G_GNUC_UNUSED)
{
	for (;;) {
		g_autofree Job *job = g_async_queue_pop(warmer.jobs);

		if (warmer.stopping)
			return NULL;
		warm_job(job);
	}
}

void
warm_revision(const Store *store, const Revision *revision)
{
	const Ref *base = revision->base;
	Job job = { .stamp = store->stamp, .commit = revision->commit };

	if (!base || base->is_tag || base->commit != revision->commit)
		return;

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warmer.lock);
	if (warmer.stopping)
		return;
	if (!warmer.thread) {
		warmer.asked = g_hash_table_new(NULL, NULL);
		warmer.jobs = g_async_queue_new();
		warmer.thread = g_thread_new("warmer", warm_run, NULL);
	}
	if (g_hash_table_add(warmer.asked,
			     GSIZE_TO_POINTER(job.stamp + job.commit)))
		g_async_queue_push(warmer.jobs, g_memdup2(&job, sizeof job));
}

void
warm_stop(void)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warmer.lock);

	warmer.stopping = TRUE;
	if (warmer.thread) {
		/* An empty job wakes it. */
		g_async_queue_push(warmer.jobs, g_new0(Job, 1));
		g_thread_join(g_steal_pointer(&warmer.thread));
	}
}
