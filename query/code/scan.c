/*
 * query/code/scan.c - selecting blocks, and scanning them
 */
#include "query/code/scan.h"

#include "common/parallel.h"

#define BLOCKS_PER_BATCH 512

/* More blocks than this would only push more useful things out of the cache. */
#define MAX_KEPT_BLOCKS 4096

typedef struct {
	Scanner *scanner;
	const Matcher *matcher;
	BlockHitsFunc func;
	gpointer data;

	/* Of the batch. A block's hits are NULL if it has none. */
	GPtrArray *blocks, *hits, *removals;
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
	*scanner = (Scanner){ .call = call,
			      .store = store,
			      .segments = store_segments(store, NULL),
			      .query = matcher_trigrams(matcher),
			      .blocks = blocks,
			      .families = bitset_new(store->last_lineage) };
	bitset_foreach(id, blocks, store->last_block + 1)
		bitset_add(scanner->families,
			   scanner->segments->family_of_block[id]);
	return scanner;
}

void
scanner_free(Scanner *scanner)
{
	cache_release(scanner->reserved);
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

gboolean
scanner_reserve(Scanner *scanner, gsize bytes)
{
	if (bytes > 0 && !cache_reserve(bytes)) {
		scanner->out_of_memory = TRUE;
		scanner->cut_short = TRUE;
		return FALSE;
	}
	scanner->reserved += bytes;
	return TRUE;
}

char *
describe_limit(const ToolCall *call, const Scanner *scanner)
{
	if (scanner && scanner->out_of_memory)
		return g_strdup(
			"the limit on memory for hits, which is half of ANNALS_CACHE_MB for all running calls");
	return g_strdup_printf("its budget of %d ms",
			       (int)((call->deadline - call->started) /
				     G_TIME_SPAN_MILLISECOND));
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
report_block(gsize index, guint worker G_GNUC_UNUSED, gpointer data,
	     GError **error)
{
	BlockScan *scan = data;
	const BlockRemovals *removals =
		scan->removals ? scan->removals->pdata[index] : NULL;

	return scan->func(scan->blocks->pdata[index], scan->hits->pdata[index],
			  removals ? removals->removals : NULL, scan->data,
			  error);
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
