/*
 * query/code/scan.c - selecting blocks, and scanning them
 */
#include "query/code/scan.h"

#include "common/history/refs.h"
#include "common/parallel.h"

#define BLOCKS_PER_BATCH 512

/* More blocks than this would only push more useful things out of the cache. */
#define MAX_KEPT_BLOCKS 4096

typedef struct {
	Scanner *scanner;
	const Matcher *matcher;
	BlockHitsFunc func;
	gpointer data;
	GPtrArray *blocks,
		*hits; /* of the batch; hits are NULL where there are none */
	GPtrArray *removals;
} BlockScan;

Scanner *
scanner_new(ToolCall *call, Store *store, const Matcher *matcher,
	    GError **error)
{
	Bitset *blocks =
		store_select_blocks(store, matcher_trigrams(matcher), error);

	if (!blocks)
		return NULL;

	Scanner *scanner = g_new(Scanner, 1);
	*scanner = (Scanner){ call,
			      store,
			      store_segments(store, NULL),
			      matcher_trigrams(matcher),
			      blocks,
			      bitset_new(store->last_lineage),
			      FALSE,
			      FALSE };
	bitset_foreach(id, blocks, store->last_block + 1)
		bitset_add(scanner->families,
			   scanner->segments->family_of_block[id]);
	return scanner;
}

void
scanner_free(Scanner *scanner)
{
	g_free(scanner->blocks);
	g_free(scanner->families);
	g_free(scanner);
}

gboolean
scanner_goes_on(Scanner *scanner)
{
	if (scanner->is_untimed)
		return !scanner->call->cancelled;
	if (tool_out_of_time(scanner->call))
		scanner->cut_short = TRUE;
	return !scanner->cut_short;
}

/* A merge can move files too, as when it brings in a project as a folder. */
static gboolean
add_files_at_head(Scanner *scanner, const GArray *path_ids, Bitset *families,
		  GArray *arrivals, GError **error)
{
	const Refs *refs = store_refs(scanner->store, error);
	const Graph *graph = refs ? store_graph(scanner->store, error) : NULL;

	if (!graph || !graph->has_merges)
		return graph != NULL;

	g_autoptr(Tree) tree =
		store_tree(scanner->store, refs->refs[0].commit, error);
	for (guint32 i = 0; tree && i < tree->count; i++) {
		const TreeEntry *entry = &tree->entries[i];
		LineageId family =
			segments_family(scanner->segments, entry->lineage);

		if (ids_contain(path_ids, entry->path) &&
		    !bitset_has(families, family)) {
			bitset_add(families, family);
			ids_add(arrivals, entry->version);
		}
	}
	return tree != NULL;
}

GArray *
scanner_narrow(Scanner *scanner, const GArray *path_ids, GError **error)
{
	static const char sql[] =
		"SELECT v.lineage, c.version, c.old_version > 0 AND c.old_path <> ALL ($2)"
		"  FROM history_change c, LATERAL ("
		"    SELECT lineage FROM history_version WHERE generation = $1"
		"       AND id IN (c.version, c.old_version) OFFSET 0) v"
		" WHERE c.generation = $1"
		"   AND (c.path = ANY ($2) AND (c.old_version = 0 OR c.irregular = 2)"
		"     OR c.old_path <> c.path AND (c.path = ANY ($2) OR c.old_path = ANY ($2)))";
	Store *store = scanner->store;
	g_autoptr(PGresult) rows = store_query(store, sql, path_ids, error);
	g_autofree Bitset *families = bitset_new(store->last_lineage);
	g_autoptr(Ids) arrivals = ids_new();

	if (!rows)
		return NULL;
	for (int i = 0; i < PQntuples(rows); i++) {
		LineageId lineage =
			MIN(db_get_int(rows, i, 0), store->last_lineage);

		bitset_add(families,
			   segments_family(scanner->segments, lineage));
		if (db_get_bool(rows, i, 2))
			ids_add(arrivals, db_get_int(rows, i, 1));
	}
	if (!add_files_at_head(scanner, path_ids, families, arrivals, error))
		return NULL;

	bitset_foreach(id, scanner->blocks, store->last_block + 1)
		if (!bitset_has(families,
				scanner->segments->family_of_block[id]))
			bitset_remove(scanner->blocks, id);
	return g_steal_pointer(&arrivals);
}

static gboolean
match_block(gsize index, guint worker G_GNUC_UNUSED, gpointer data,
	    GError **error)
{
	BlockScan *scan = data;
	const Block *block = scan->blocks->pdata[index];
	g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(LineHit));

	if (scanner_goes_on(scan->scanner) &&
	    !matcher_scan(scan->matcher, block->lines.text, block->lines.size,
			  hits, error))
		return FALSE;
	if (hits->len > 0)
		scan->hits->pdata[index] = g_steal_pointer(&hits);
	return TRUE;
}

static gboolean
report_block(gsize index, guint worker, gpointer data, GError **error)
{
	BlockScan *scan = data;
	const BlockRemovals *removals =
		scan->removals ? scan->removals->pdata[index] : NULL;

	return scan->func(scan->blocks->pdata[index], scan->hits->pdata[index],
			  removals ? removals->removals : NULL, worker,
			  scan->data, error);
}

static void
hits_free(gpointer hits)
{
	if (hits)
		g_array_unref(hits);
}

static gboolean
scan_batch(BlockScan *scan, const GArray *ids, gboolean keep,
	   gboolean with_removals, GError **error)
{
	Store *store = scan->scanner->store;
	g_autoptr(GPtrArray) blocks = store_blocks(store, ids, keep, error);
	g_autoptr(GPtrArray) hits = g_ptr_array_new_with_free_func(hits_free);
	g_autoptr(Ids) matched = ids_new();

	g_ptr_array_set_size(hits, (int)ids->len);
	scan->blocks = blocks;
	scan->hits = hits;
	if (!blocks || !parallel_for(ids->len, match_block, scan, error))
		return FALSE;

	for (guint i = ids->len; i-- > 0;)
		if (!hits->pdata[i]) {
			g_ptr_array_remove_index_fast(hits, i);
			g_ptr_array_remove_index_fast(blocks, i);
		}
	for (guint i = 0; i < blocks->len; i++)
		ids_add(matched, ((const Block *)blocks->pdata[i])->id);

	g_autoptr(GPtrArray) removals =
		with_removals ? store_removals(store, matched, error) : NULL;
	scan->removals = removals;
	return (removals || !with_removals) &&
	       parallel_for(blocks->len, report_block, scan, error);
}

gboolean
scan_blocks(Scanner *scanner, const Matcher *matcher, gboolean with_removals,
	    BlockHitsFunc func, gpointer data, GError **error)
{
	BlockScan scan = { .scanner = scanner,
			   .matcher = matcher,
			   .func = func,
			   .data = data };
	g_autoptr(Ids) all = ids_new();
	g_autoptr(Ids) batch = ids_new();

	bitset_foreach(id, scanner->blocks, scanner->store->last_block + 1)
		ids_add(all, id);
	for (guint at = 0; at < all->len && scanner_goes_on(scanner);
	     at += BLOCKS_PER_BATCH) {
		g_array_append_vals(g_array_set_size(batch, 0),
				    ids_data(all) + at,
				    MIN(BLOCKS_PER_BATCH, all->len - at));
		if (!scan_batch(&scan, batch, all->len <= MAX_KEPT_BLOCKS,
				with_removals, error))
			return FALSE;
	}
	return TRUE;
}
