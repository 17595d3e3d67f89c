/*
 * indexer/links/run.c - one run of "annals-index link"
 */
#include "common/error.h"
#include "common/json/rows.h"
#include "indexer/links/links.h"
#include "indexer/links/stages.h"
#include "indexer/mail/transaction.h"
#include "indexer/reviews/reviews.h"

/* Unlike an import, these statements read whole tables. */
static const char plan_sql[] =
	"SET LOCAL enable_seqscan = on;"
	"SET LOCAL enable_hashjoin = on;"
	"SET LOCAL enable_mergejoin = on;"
	"SET LOCAL work_mem = '64MB'";

/* Changes with everything that the judging reads besides the prints. */
static const char inputs_sql[] =
	"SELECT hashtextextended(concat("
	"  (SELECT sum(hashtextextended(concat_ws(' ', m.id, m.thread_id,"
	"          m.author_id, p.series_version), 0))"
	"     FROM messages m LEFT JOIN patches p ON p.message_id = m.id"
	"    WHERE m.has_patch OR m.subject_part = 0), ' ',"
	"  (SELECT sum(hashint8(commit::bigint << 32 | head)) FROM history_backpatch"
	"    WHERE generation = (SELECT live_generation())), ' ',"
	"  (SELECT concat(stamp, ' ', sync) FROM history_generation"
	"    WHERE state = 'live')), 0)";

typedef struct {
	Db *db;
	Store *store; /* NULL until there is a history */
	HistoryMark read;
	gint64 inputs;
} Linking;

/*
 * A rebuild numbers the commits anew, so nothing that was read of them holds.
 */
static gboolean
read_state(Linking *linking, gboolean anew, GError **error)
{
	static const char sql[] =
		"SELECT last_commit, last_block, sync, inputs FROM link_state"
		" WHERE stamp = $1";
	static const char forget_commits_sql[] =
		"DELETE FROM commit_prints; DELETE FROM link_pairs;"
		"DELETE FROM followup_links";
	static const char forget_mail_sql[] =
		"DELETE FROM patch_prints; DELETE FROM reviews_read;"
		"DELETE FROM link_state";
	gint64 stamp = linking->store ? (gint64)linking->store->stamp : 0;

	if (anew && !db_script(linking->db, forget_mail_sql, error))
		return FALSE;

	g_autoptr(PGresult) rows =
		db_query(linking->db, sql, DB_PARAMS(db_int(stamp)), error);

	if (!rows)
		return FALSE;
	if (PQntuples(rows) == 0)
		return db_script(linking->db, forget_commits_sql, error);
	linking->read = (HistoryMark){ (CommitId)db_get_int(rows, 0, 0),
				       (BlockId)db_get_int(rows, 0, 1),
				       (guint32)db_get_int(rows, 0, 2) };
	linking->inputs = db_get_int(rows, 0, 3);
	return TRUE;
}

static gboolean
save_state(const Linking *linking, GError **error)
{
	static const char sql[] =
		"WITH old AS (DELETE FROM link_state)"
		" INSERT INTO link_state VALUES ($1, $2, $3, $4, $5, now())";
	const Store *store = linking->store ? linking->store : &(Store){ 0 };

	return db_exec(linking->db, sql,
		       DB_PARAMS(db_int((gint64)store->stamp),
				 db_int(store->last_commit),
				 db_int(store->last_block), db_int(store->sync),
				 db_int(linking->inputs)),
		       error);
}

static gboolean
read_what_is_new(const Linking *linking, Ids *patches, GError **error)
{
	Store *store = linking->store;

	if (!patch_prints_add(linking->db, patches, error))
		return FALSE;
	if (!store ||
	    (patches->len == 0 && linking->read.commit >= store->last_commit))
		return TRUE;
	return commit_prints_add(store, linking->read, error) &&
	       followups_add(store, linking->read.commit, error) &&
	       pairs_add(store, linking->read.commit, patches, error);
}

static gboolean
judge(const Linking *linking, GError **error)
{
	g_autoptr(Posts) posts = posts_load(linking->db, error);

	return posts && series_tie(linking->db, posts, error) &&
	       db_script(linking->db, "ANALYZE link_pairs", error) &&
	       (!linking->store ||
		choices_update(linking->store, posts, error)) &&
	       db_script(
		       linking->db,
		       "ANALYZE patch_links, series_members, series_postings,"
		       " followup_links;"
		       "SELECT derive_features(ARRAY(SELECT id FROM features))",
		       error);
}

static gboolean
link_all(Db *db, gpointer data, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(Store) store = store_open(db, STORE_LIVE, &failure);
	g_autoptr(Ids) patches = ids_new();
	Linking linking = { .db = db, .store = store };

	if (!store && failure->code != ANNALS_ERROR_NOT_FOUND) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return FALSE;
	}
	if (!db_script(db, plan_sql, error) ||
	    !read_state(&linking, *(const gboolean *)data, error) ||
	    !read_what_is_new(&linking, patches, error))
		return FALSE;

	g_autoptr(PGresult) inputs = db_query(db, inputs_sql, NULL, error);

	if (!inputs ||
	    ((patches->len > 0 || linking.inputs != db_get_int(inputs, 0, 0)) &&
	     !judge(&linking, error)))
		return FALSE;
	linking.inputs = db_get_int(inputs, 0, 0);
	return save_state(&linking, error);
}

gboolean
links_run(Db *db, gboolean anew, GError **error)
{
	return mail_transaction(db, link_all, &anew, error) &&
	       reviews_refresh(db, error);
}

json_t *
links_status(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT (SELECT linked_at FROM link_state) AS linked_at,"
		"       (SELECT count(DISTINCT sha) FROM commit_patches) AS commits,"
		"       (SELECT count(DISTINCT series_id) FROM series_versions) AS series,"
		"       (SELECT count(*) FROM review_comments) AS review_comments,"
		"       (SELECT count(*) FROM patches p WHERE NOT EXISTS"
		"          (SELECT FROM patch_prints WHERE patch_id = p.id))"
		"         AS patches_waiting";
	g_autoptr(json_t) status = json_object();

	if (!result_put_query(status, db, sql, NULL, error))
		return NULL;
	return g_steal_pointer(&status);
}
