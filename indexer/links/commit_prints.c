/*
 * indexer/links/commit_prints.c - fingerprints of commits
 *
 * Blocks say which commit added and which removed each line, so one pass over
 * them gives every diff without comparing any files.
 */
#include "common/history/block.h"
#include "common/history/paths.h"
#include "common/parallel.h"
#include "indexer/db/copy.h"
#include "indexer/links/stages.h"
#include "indexer/progress.h"

#define BLOCKS_PER_ROUND 1024

typedef struct {
	CommitId first, last;
	Print *prints; /* from "first" on */
	gint *locks;   /* likewise */
	GPtrArray *blocks, *removals;
} Pass;

static void
add_run(Pass *pass, CommitId commit, char sign, const Block *block,
	guint32 first, guint32 count, GString *scratch)
{
	if (commit < pass->first || commit > pass->last)
		return;

	guint32 index = commit - pass->first;

	g_bit_lock(&pass->locks[index], 0);
	for (guint32 i = first; i < MIN(first + count, block->lines.count); i++)
		print_add_line(&pass->prints[index], sign,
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
read_blocks(Pass *pass, Store *store, HistoryMark read, GError **error)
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
		" WHERE generation = $1 AND commit BETWEEN $2 AND $3";
	const Paths *paths = store_paths(store, error);
	g_autoptr(PGresult) rows =
		paths ? db_query(store->db, sql,
				 DB_PARAMS(db_int(store->generation),
					   db_int(pass->first),
					   db_int(pass->last)),
				 error) :
			NULL;

	for (int row = 0; rows && row < PQntuples(rows); row++)
		for (int column = 1; column <= 2; column++)
			print_add_file(
				&pass->prints[db_get_int(rows, row, 0) -
					      pass->first],
				paths_name(paths, (PathId)db_get_int(rows, row,
								     column)));
	return rows != NULL;
}

static gboolean
finish_print(gsize index, G_GNUC_UNUSED guint worker, gpointer data,
	     G_GNUC_UNUSED GError **error)
{
	print_finish(&((Pass *)data)->prints[index]);
	return TRUE;
}

static gboolean
save(Pass *pass, Db *db, GError **error)
{
	g_autoptr(Copy) copy =
		copy_new("COPY commit_prints (commit, " PRINT_COLUMNS
			 ") FROM STDIN (FORMAT binary)");

	parallel_for(pass->last - pass->first + 1, finish_print, pass, NULL);
	for (CommitId id = pass->first; id <= pass->last; id++) {
		const Print *print = &pass->prints[id - pass->first];

		/* A merge has no files, and so no print. */
		if (print->files.count > 0)
			copy_add(copy,
				 DB_PARAMS(copy_int4(id), PRINT_CELLS(print)));
		if (!copy_flush_if_full(copy, db, error))
			return FALSE;
	}
	return copy_flush(copy, db, error);
}

gboolean
commit_prints_add(Store *store, HistoryMark read, GError **error)
{
	if (read.commit >= store->last_commit)
		return TRUE;

	guint32 count = store->last_commit - read.commit;
	g_autofree Print *prints = g_new(Print, count);
	g_autofree gint *locks = g_new0(gint, count);
	Pass pass = { .first = read.commit + 1,
		      .last = store->last_commit,
		      .prints = prints,
		      .locks = locks };

	for (guint32 i = 0; i < count; i++)
		print_init(&prints[i]);

	gboolean ok = read_blocks(&pass, store, read, error) &&
		      read_files(&pass, store, error) &&
		      save(&pass, store->db, error);

	for (guint32 i = 0; i < count; i++)
		print_clear(&prints[i]);
	return ok;
}
