/*
 * indexer/links/run.c - one run of "annals-index link"
 */
#include "common/error.h"
#include "common/json/rows.h"
#include "indexer/links/links.h"
#include "indexer/links/stages.h"
#include "indexer/mail/transaction.h"
#include "indexer/progress.h"
#include "indexer/reviews/reviews.h"

/* Raise it with any change to what a run stores: the next one starts anew. */
#define RULES 3

/*
 * Looking up the neighbours of a changed thread costs several times as much as
 * reading a thread. So where many have changed, all are read.
 */
#define MANY_THREADS 1000
#define MANY_THREADS_ONE_IN 10

typedef struct {
	Db *db;
	Store *store; /* NULL until there is a history */
	gboolean anew;
	HistoryPosition read;
	Ids *threads, *commits; /* what has changed */
} Linking;

/*
 * A rebuild numbers the commits anew, so nothing that was read of them holds.
 */
static gboolean
read_state(Linking *linking, GError **error)
{
	static const char sql[] =
		"SELECT rules, stamp, last_commit, last_block, sync FROM link_state";
	static const char forget_commits_sql[] =
		"DELETE FROM commit_prints; DELETE FROM unread_commits;"
		"DELETE FROM link_pairs; DELETE FROM followup_links";
	gint64 stamp = linking->store ? (gint64)linking->store->stamp : 0;
	g_autoptr(PGresult) rows = db_query(linking->db, sql, NULL, error);

	if (!rows)
		return FALSE;
	linking->anew |=
		PQntuples(rows) == 0 || db_get_int(rows, 0, 0) != RULES;
	if (linking->anew &&
	    !db_script(linking->db,
		       "DELETE FROM patch_prints; DELETE FROM patch_evidence",
		       error))
		return FALSE;
	if (linking->anew || db_get_int(rows, 0, 1) != stamp)
		return db_script(linking->db, forget_commits_sql, error);
	linking->read = (HistoryPosition){ (CommitId)db_get_int(rows, 0, 2),
					   (BlockId)db_get_int(rows, 0, 3),
					   (guint32)db_get_int(rows, 0, 4) };
	return TRUE;
}

static gboolean
save_state(const Linking *linking, GError **error)
{
	static const char sql[] =
		"WITH old AS (DELETE FROM link_state)"
		" INSERT INTO link_state VALUES ($1, $2, $3, $4, now(), $5)";
	const Store *store = linking->store ? linking->store : &(Store){ 0 };

	return db_exec(linking->db, sql,
		       DB_PARAMS(db_int((gint64)store->stamp),
				 db_int(store->last_commit),
				 db_int(store->last_block), db_int(store->sync),
				 db_int(RULES)),
		       error);
}

/* Empties the queues, and says whether to read all threads. */
static gboolean
take_changes(Linking *linking, gboolean *is_complete, GError **error)
{
	static const char sql[] =
		"WITH thread AS (DELETE FROM link_threads RETURNING thread_id),"
		"     commit AS (DELETE FROM link_commits RETURNING commit)"
		" SELECT ARRAY(SELECT * FROM thread), ARRAY(SELECT * FROM commit),"
		"        (SELECT max(id) FROM threads)";
	g_autoptr(PGresult) rows = db_query(linking->db, sql, NULL, error);
	Ids *threads = linking->threads;

	if (!rows)
		return FALSE;
	ids_add_array(threads, rows, 0, 0);
	ids_add_array(linking->commits, rows, 0, 1);
	for (CommitId id = linking->read.commit;
	     linking->store && id < linking->store->last_commit; id++)
		ids_add(linking->commits, id + 1);

	*is_complete =
		linking->anew ||
		threads->len > MAX(MANY_THREADS, db_get_int(rows, 0, 2) /
							 MANY_THREADS_ONE_IN);
	if (*is_complete && !ids_query(threads, linking->db,
				       "SELECT id FROM threads", NULL, error))
		return FALSE;
	ids_sort(threads);
	return TRUE;
}

static gboolean
find_pairs(const Linking *linking, const Ids *new_patches, GError **error)
{
	Store *store = linking->store;

	if (new_patches->len == 0 && linking->read.commit >= store->last_commit)
		return TRUE;
	return commit_fingerprints_add(store, linking->read, error) &&
	       followups_add(store, linking->read.commit, error) &&
	       pairs_add(store, linking->read.commit, new_patches, error);
}

/*
 * Any mail in a patch's thread can bear on its links: a commit's trailer may
 * name that mail.
 */
static gboolean
choose_links(const Linking *linking, Posts *posts, const Ids *tied,
	     Ids *relinked, GError **error)
{
	static const char sql[] =
		"SELECT patch_id FROM posts WHERE thread_id = ANY ($1)";
	g_autoptr(Ids) patches = g_array_copy((Ids *)tied);

	if (posts->is_complete || linking->read.commit == 0)
		return choices_update_all(linking->store, posts, relinked,
					  error);
	return ids_query(patches, linking->db, sql,
			 DB_PARAMS(ids_param(linking->threads)), error) &&
	       choices_update(linking->store, posts, linking->commits, patches,
			      relinked, error);
}

static gboolean
follow_changes(Linking *linking, gboolean is_complete, GError **error)
{
	static const char analyze_sql[] =
		"ANALYZE patch_links, series_members, series_postings,"
		" followup_links, patch_fate_periods, thread_fate_periods";
	Db *db = linking->db;
	g_autoptr(Posts) posts = posts_new(db, is_complete);
	g_autoptr(Ids) new_patches = ids_new();
	g_autoptr(Ids) changed = ids_new();
	g_autoptr(Ids) touched = ids_new();

	if (linking->threads->len > 0 &&
	    !(patch_fingerprints_add(db, linking->threads, new_patches,
				     error) &&
	      (!linking->store ||
	       evidence_add(linking->store, new_patches, error)) &&
	      patchsets_regroup(posts, linking->threads, changed, error) &&
	      series_tie(posts, changed, touched, error) &&
	      reviews_queue(db, linking->threads, error)))
		return FALSE;
	if (linking->store &&
	    !(find_pairs(linking, new_patches, error) &&
	      choose_links(linking, posts, touched, touched, error)))
		return FALSE;
	ids_sort(touched);
	return fates_update(db, touched, linking->threads, error) &&
	       (!is_complete || db_script(db, analyze_sql, error));
}

static gboolean
link_all(Db *db, gpointer anew, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(Store) store = store_open(db, STORE_LIVE, &failure);
	g_autoptr(Ids) threads = ids_new();
	g_autoptr(Ids) commits = ids_new();
	Linking linking = { .db = db,
			    .store = store,
			    .anew = *(const gboolean *)anew,
			    .threads = threads,
			    .commits = commits };
	gboolean is_complete = FALSE;

	if (!store && failure->code != ANNALS_ERROR_NOT_FOUND) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return FALSE;
	}

	gboolean ok = read_state(&linking, error) &&
		      (!store || evidence_follow_history(
					 store, linking.read.commit, error)) &&
		      take_changes(&linking, &is_complete, error) &&
		      (threads->len + commits->len == 0 ||
		       follow_changes(&linking, is_complete, error)) &&
		      save_state(&linking, error);

	progress_finish();
	return ok;
}

gboolean
links_run(Db *db, gboolean anew, GError **error)
{
	return mail_transaction(db, link_all, &anew, error) &&
	       reviews_refresh(db, error) && states_refresh(db, error);
}

json_t *
links_status(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT (SELECT linked_at FROM link_state) AS linked_at,"
		"       counted('linked commits') AS commits, counted('series') AS series,"
		"       counted('review comments') AS review_comments,"
		"       counted('patches') - counted('patches read') AS patches_waiting";
	g_autoptr(json_t) status = json_object();

	if (!result_put_query(status, db, sql, NULL, error))
		return NULL;
	return g_steal_pointer(&status);
}
