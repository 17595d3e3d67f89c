/*
 * indexer/links/fates.c - keeps the stored fates up to date
 *
 * The rules are functions of the schema, since a migration needs them too.
 */
#include "indexer/backlog.h"
#include "indexer/links/stages.h"
#include "indexer/progress.h"

#define IDS_PER_ROUND 5000

static gboolean
store_round(Db *db, const Ids *round, gpointer sql, GError **error)
{
	return db_exec(db, sql, DB_PARAMS(ids_param(round)), error);
}

static gboolean
store_fates(Db *db, const char *step, const char *sql, const Ids *ids,
	    GError **error)
{
	Backlog backlog = { step, ids, .max_ids = IDS_PER_ROUND };

	return backlog_drain(db, &backlog, store_round, (gpointer)sql, error);
}

/* A feature's status follows the series of the threads that it cites. */
static gboolean
derive_features(Db *db, const Ids *threads, GError **error)
{
	static const char any_sql[] = "SELECT FROM features LIMIT 1";
	static const char sql[] =
		"SELECT derive_features(ARRAY("
		"  SELECT first_extract_id FROM citations"
		"   WHERE extract_kind || '' = 'feature' AND message_id = ANY (ARRAY("
		"     SELECT id FROM messages WHERE thread_id = ANY ($1 || ARRAY("
		"       SELECT thread_id FROM series_patches WHERE series_id = ANY (ARRAY("
		"         SELECT series_id FROM series_patches WHERE thread_id = ANY ($1)))))))))";
	g_autoptr(PGresult) any = db_query(db, any_sql, NULL, error);

	if (!any || PQntuples(any) == 0)
		return any != NULL;
	progress_start("updating features", 0);
	return db_exec(db, sql, DB_PARAMS(ids_param(threads)), error);
}

gboolean
fates_update(Db *db, const Ids *patches, const Ids *threads, GError **error)
{
	/* A thread may have the fate of a series that went on elsewhere. */
	static const char threads_sql[] =
		"SELECT thread_id FROM messages WHERE id = ANY (ARRAY("
		"  SELECT message FROM series_members WHERE version_id = ANY (ARRAY("
		"    SELECT id FROM series_postings WHERE series_id = ANY (ARRAY("
		"      SELECT series_id FROM series_postings WHERE id = ANY (ARRAY("
		"        SELECT version_id FROM series_members WHERE patch_id = ANY ($1)))))))))";
	g_autoptr(Ids) all = g_array_copy((Ids *)threads);

	if (patches->len > 0 &&
	    !(store_fates(db, "working out the fates of patches",
			  "SELECT store_patch_fates($1)", patches, error) &&
	      ids_query(all, db, threads_sql, DB_PARAMS(ids_param(patches)),
			error)))
		return FALSE;
	ids_sort(all);
	return all->len == 0 ||
	       (store_fates(db, "working out the fates of threads",
			    "SELECT store_thread_fates($1)", all, error) &&
		states_queue(db, patches, all, error) &&
		derive_features(db, all, error));
}

gboolean
fates_follow_history(Db *db, gboolean is_rebuilt, GError **error)
{
	static const char all_sql[] = "SELECT patch_id FROM patch_links";
	static const char moved_sql[] =
		"WITH moved AS (SELECT sha FROM history_commit"
		"                WHERE generation = (SELECT live_generation())"
		"                  AND id = ANY (ARRAY(SELECT commit FROM link_commits)))"
		" SELECT patch_id FROM patch_links WHERE sha = ANY (ARRAY("
		"   SELECT sha FROM moved UNION ALL"
		"   SELECT target_sha FROM followup_links"
		"    WHERE sha = ANY (ARRAY(SELECT sha FROM moved))))";
	g_autoptr(Ids) patches = ids_new();
	g_autoptr(Ids) no_threads = ids_new();

	if (!ids_query(patches, db, is_rebuilt ? all_sql : moved_sql, NULL,
		       error))
		return FALSE;
	ids_sort(patches);
	return patches->len == 0 ||
	       (fates_update(db, patches, no_threads, error) &&
		states_update(db, error));
}
