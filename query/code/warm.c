#include "query/code/warm.h"

#include "common/cache/warmer.h"
#include "common/history/file.h"
#include "common/history/segments.h"
#include "common/history/tree.h"

#define PAGES_PER_STEP 1024
#define FILES_PER_STEP 128

typedef struct {
	guint64 stamp;
	CommitId commit;
	guint32 segment, page, file; /* how far it has come */
} Job;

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
		file_chunk_index(files->pdata[i]);
	return files && files->len > 0;
}

static gboolean
warm_step(Db *db, gpointer data)
{
	Job *job = data;
	g_autoptr(Store) store = store_open(db, STORE_LIVE, NULL);
	const Segments *segments = store ? store_segments(store, NULL) : NULL;

	if (!segments || store->stamp != job->stamp ||
	    store->last_commit < job->commit)
		return FALSE;
	if (job->segment < segments->segments->len)
		return warm_postings(store, segments, job);
	return warm_files(store, job);
}

void
warm_revision(const Store *store, const Revision *revision)
{
	const Ref *base = revision->base;
	Job job = { .stamp = store->stamp, .commit = revision->commit };

	if (base && !base->is_tag && base->commit == revision->commit)
		warmer_add(store->db,
			   db_cache_scope(store->db, job.stamp) + job.commit,
			   warm_step, &job, sizeof job);
}
