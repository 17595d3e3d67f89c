/*
 * indexer/links/commit_fingerprints.c - fingerprints of commits
 *
 * Blocks say which commit added and which removed each line, so one pass over
 * them gives every diff without comparing any files. Hashing the lines is what
 * takes the time, so a commit waits until a patch is posted near enough to it.
 */
#include "common/history/block.h"
#include "common/history/paths.h"
#include "common/parallel.h"
#include "indexer/db/copy.h"
#include "indexer/links/stages.h"
#include "indexer/progress.h"

#define BLOCKS_PER_ROUND 1024

typedef struct {
	const Ids *commits;	   /* sorted */
	Fingerprint *fingerprints; /* for each of those */
	gint *locks;		   /* likewise */
	GPtrArray *blocks, *removals;
} Pass;

static void
add_run(Pass *pass, CommitId commit, char sign, const Block *block,
	guint32 first, guint32 count, GString *scratch)
{
	guint index = ids_position(pass->commits, commit);

	if (index == pass->commits->len ||
	    ids_data(pass->commits)[index] != commit)
		return;
	g_bit_lock(&pass->locks[index], 0);
	for (guint32 i = first; i < MIN(first + count, block->lines.count); i++)
		fingerprint_add_line(&pass->fingerprints[index], sign,
				     lines_span(&block->lines, i), scratch);
	g_bit_unlock(&pass->locks[index], 0);
}

static gboolean
read_block(gsize index, G_GNUC_UNUSED guint worker, gpointer data,
	   G_GNUC_UNUSED GError **error)
{
	Pass *pass = data;
	const Block *block = pass->blocks->pdata[index];
	const GArray *removals =
		((const BlockRemovals *)pass->removals->pdata[index])->removals;
	g_autoptr(GString) scratch = g_string_new(NULL);

	for (guint32 i = 0; i < block->tag_count; i++)
		add_run(pass, block->tags[i].commit, '+', block,
			block->tags[i].first, block->tags[i].count, scratch);
	for (guint i = 0; i < removals->len; i++) {
		const Removal *removal = &g_array_index(removals, Removal, i);

		add_run(pass, removal->commit, '-', block, removal->first,
			removal->count, scratch);
	}
	return TRUE;
}

static gboolean
read_blocks(Pass *pass, Store *store, HistoryPosition read, GError **error)
{
	static const char sql[] =
		"SELECT id FROM history_block"
		" WHERE generation = $1 AND id > $2 AND id <= $4"
		" UNION SELECT block FROM history_removal"
		" WHERE generation = $1 AND sync > $3 AND block <= $2 ORDER BY 1";
	g_autoptr(Ids) ids = ids_new();

	if (!ids_query(ids, store->db, sql,
		       DB_PARAMS(db_int(store->generation), db_int(read.block),
				 db_int(read.sync), db_int(store->last_block)),
		       error))
		return FALSE;

	progress_start("reading commits' changes", ids->len);
	for (guint at = 0; at < ids->len; at += BLOCKS_PER_ROUND) {
		g_autoptr(Ids) round = ids_new();

		g_array_append_vals(round, ids_data(ids) + at,
				    MIN(BLOCKS_PER_ROUND, ids->len - at));

		g_autoptr(GPtrArray) blocks =
			store_blocks(store, round, FALSE, error);
		g_autoptr(GPtrArray) removals =
			blocks ? store_removals(store, round, error) : NULL;

		if (!removals)
			return FALSE;
		pass->blocks = blocks;
		pass->removals = removals;
		parallel_for(round->len, read_block, pass, NULL);
		progress_advance(round->len);
	}
	progress_finish();
	return TRUE;
}

static gboolean
read_files(Pass *pass, Store *store, GError **error)
{
	static const char sql[] =
		"SELECT commit, path, old_path FROM history_change"
		" WHERE generation = $1 AND commit = ANY ($2)";
	const Paths *paths = store_paths(store, error);
	g_autoptr(PGresult) rows =
		paths ? store_query(store, sql, pass->commits, error) : NULL;

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		Fingerprint *fingerprint = &pass->fingerprints[ids_position(
			pass->commits, db_get_int(rows, row, 0))];

		fingerprint_add_file(
			fingerprint,
			paths_name(paths, db_get_int(rows, row, 1)));
		fingerprint_add_file(
			fingerprint,
			paths_name(paths, db_get_int(rows, row, 2)));
	}
	return rows != NULL;
}

static gboolean
finish_fingerprint(gsize index, G_GNUC_UNUSED guint worker, gpointer data,
		   G_GNUC_UNUSED GError **error)
{
	fingerprint_finish(&((Pass *)data)->fingerprints[index]);
	return TRUE;
}

static gboolean
save(Pass *pass, const PGresult *commits, Db *db, GError **error)
{
	g_autoptr(Copy) copy = copy_new(
		"COPY commit_prints (commit, committed_at, " FINGERPRINT_COLUMNS
		") FROM STDIN (FORMAT binary)");

	progress_start("storing commits' changes", pass->commits->len);
	parallel_for(pass->commits->len, finish_fingerprint, pass, NULL);
	for (guint i = 0; i < pass->commits->len; i++) {
		copy_add(copy,
			 DB_PARAMS(copy_int4(ids_data(pass->commits)[i]),
				   db_time(db_get_time(commits, (int)i, 1)),
				   FINGERPRINT_CELLS(&pass->fingerprints[i])));
		progress_advance(1);
		if (!copy_flush_if_full(copy, db, error))
			return FALSE;
	}
	return copy_flush(copy, db, error);
}

/*
 * The commits to read now, with their times. Going back for one that was passed
 * over means reading every block. So that is done only once, for all of them.
 */
static PGresult *
take_commits(Store *store, CommitId read, GError **error)
{
	static const char add_sql[] =
		"INSERT INTO unread_commits SELECT id, committed_at FROM history_commit"
		" WHERE generation = $1 AND id > $2 AND files > 0";
	static const char take_sql[] =
		"WITH near AS MATERIALIZED ("
		"  SELECT min(sent_at) - make_interval(secs => $2) AS first,"
		"         max(sent_at) + make_interval(secs => $3) AS last FROM posts),"
		" wanted AS MATERIALIZED ("
		"  SELECT CASE WHEN goes_back THEN '-infinity' ELSE first END AS first,"
		"         CASE WHEN goes_back THEN 'infinity' ELSE last END AS last"
		"    FROM near, LATERAL (SELECT min(commit) <= $1 FROM unread_commits"
		"          WHERE committed_at BETWEEN first AND last) old(goes_back)),"
		" taken AS (DELETE FROM unread_commits USING wanted"
		"   WHERE committed_at BETWEEN first AND last RETURNING commit, committed_at)"
		" SELECT * FROM taken ORDER BY commit";

	if (read < store->last_commit &&
	    !db_exec(store->db, add_sql,
		     DB_PARAMS(db_int(store->generation), db_int(read)), error))
		return NULL;
	return db_query(store->db, take_sql,
			DB_PARAMS(db_int(read), db_int(POSTED_AFTER),
				  db_int(POSTED_BEFORE)),
			error);
}

gboolean
commit_fingerprints_add(Store *store, HistoryPosition read, GError **error)
{
	g_autoptr(PGresult) rows = take_commits(store, read.commit, error);
	g_autoptr(Ids) commits = ids_new();

	if (!rows || PQntuples(rows) == 0)
		return rows != NULL;
	ids_add_column(commits, rows, 0);
	if (ids_data(commits)[0] <= read.commit)
		read = (HistoryPosition){ 0 };

	g_autofree Fingerprint *fingerprints = g_new(Fingerprint, commits->len);
	g_autofree gint *locks = g_new0(gint, commits->len);
	Pass pass = { .commits = commits,
		      .fingerprints = fingerprints,
		      .locks = locks };

	for (guint i = 0; i < commits->len; i++)
		fingerprint_init(&fingerprints[i]);

	gboolean ok = read_blocks(&pass, store, read, error) &&
		      read_files(&pass, store, error) &&
		      save(&pass, rows, store->db, error);

	for (guint i = 0; i < commits->len; i++)
		fingerprint_clear(&fingerprints[i]);
	return ok;
}
