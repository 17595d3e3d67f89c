/*
 * query/code/scan_files.c - scanning the files of a tree
 *
 * Of a file that the cache has, its chunk index says which lines to scan. Of
 * any other, only the runs in selected blocks are fetched, unless they are most
 * of it: then it is joined, and kept for the next search.
 */
#include "query/code/scan.h"

#include "common/parallel.h"

#define VERSIONS_PER_BATCH 256
#define RUNS_PER_BATCH 8192

/* Below this, waking another thread costs more than it saves. */
#define MIN_PARALLEL_BYTES (4 << 20)

typedef struct {
	guint32 index; /* of its first line, in the excerpt */
	guint32 line;  /* the same, in the file */
} Part;

/* An excerpt in the making. */
typedef struct {
	GString *text;
	GArray *parts, *ranges;
	guint32 lines;
} Gathered;

/* One file to scan: it has "file", or else "version". */
typedef struct {
	guint index;
	File *file;
	Version *version;
} Item;

typedef struct {
	Scanner *scanner;
	ScanExtent extent;
	ExcerptFunc func;
	gpointer data;
	GArray *items; /* those ready to scan */
	BlockSet blocks;
	Gathered *scratch; /* by worker */
} FileScan;

guint32
excerpt_line(const Excerpt *excerpt, guint32 index)
{
	if (!excerpt->parts)
		return index;

	const Part *parts = (const Part *)excerpt->parts->data;
	guint low = 0, high = excerpt->parts->len;
	while (high - low > 1) {
		guint middle = (low + high) / 2;

		if (parts[middle].index <= index)
			low = middle;
		else
			high = middle;
	}
	return parts[low].line + index - parts[low].index;
}

static void
item_clear(gpointer item)
{
	cached_unref(((Item *)item)->file);
	cached_unref(((Item *)item)->version);
}

gboolean
scanner_is_candidate(const Scanner *scanner, const TreeEntry *entry)
{
	return id_is_unstored(entry->version) ||
	       bitset_has(scanner->families,
			  segments_family(scanner->segments, entry->lineage));
}

void
scanner_keep_candidates(const Scanner *scanner, GPtrArray *entries)
{
	guint kept = 0;

	for (guint i = 0; i < entries->len; i++)
		if (scanner_is_candidate(scanner, entries->pdata[i]))
			entries->pdata[kept++] = entries->pdata[i];
	g_ptr_array_set_size(entries, (int)kept);
}

GPtrArray *
scan_candidates(ToolCall *call, Store *store, const Tree *tree,
		const char *text, GError **error)
{
	const char *patterns[] = { text, NULL };
	g_autoptr(Matcher) matcher =
		matcher_new(&(MatchSpec){ .any = patterns }, error);
	g_autoptr(Scanner) scanner =
		matcher ? scanner_new(call, store, matcher, error) : NULL;
	GPtrArray *entries = scanner ? g_ptr_array_new() : NULL;

	for (guint32 i = 0; scanner && i < tree->count; i++)
		if (scanner_is_candidate(scanner, &tree->entries[i]))
			g_ptr_array_add(entries, (gpointer)&tree->entries[i]);
	return entries;
}

static gboolean
is_selected(const Scanner *scanner, Run run)
{
	/*
	 * An overlay's block is in no index. Any other past the last is damage,
	 * which fetching it will report.
	 */
	return run.block > scanner->store->last_block ||
	       bitset_has(scanner->blocks, run.block);
}

static void
add_part(Gathered *gathered, Span text, guint32 line, guint32 count)
{
	g_array_append_val(gathered->parts, ((Part){ gathered->lines, line }));
	g_string_append_len(gathered->text, text.data, (gssize)text.size);
	gathered->lines += count;
}

static gboolean
gather_from_blocks(const FileScan *scan, const Version *version,
		   Gathered *gathered, GError **error)
{
	for (guint32 i = 0, line = 0; i < version->run_count;
	     line += version->runs[i++].count) {
		Run run = version->runs[i];

		if (!is_selected(scan->scanner, run))
			continue;

		const Block *block = block_set_find(&scan->blocks, run, error);
		if (!block)
			return FALSE;
		add_part(gathered, block_run_text(block, run), line, run.count);
	}
	return TRUE;
}

/* Returns FALSE if the file is better scanned whole. */
static gboolean
gather_from_file(const FileScan *scan, File *file, Gathered *gathered)
{
	const Scanner *scanner = scan->scanner;

	/* Making a chunk index pays only where there will be more searches. */
	if (!scanner->call->keeps_cache ||
	    scanner->query->op == TRIGRAM_ANYTHING)
		return FALSE;

	const ChunkIndex *chunk_index = file_chunk_index(file);
	if (!chunk_index ||
	    !chunk_index_select(chunk_index, scanner->query,
				g_array_set_size(gathered->ranges, 0)))
		return FALSE;
	for (guint i = 0; i < gathered->ranges->len; i++) {
		const TextRange *range =
			&g_array_index(gathered->ranges, TextRange, i);

		add_part(gathered,
			 (Span){ file->text + range->offset, range->size },
			 range->line, range->lines);
	}
	return gathered->lines == 0 || scan->extent == SCAN_EXCERPTS;
}

static gboolean
scan_item(gsize index, guint worker, gpointer data, GError **error)
{
	const FileScan *scan = data;
	const Item *item = &g_array_index(scan->items, Item, index);
	Gathered *gathered = &scan->scratch[worker];
	Excerpt excerpt = { item->index, { NULL, 0 }, gathered->parts };

	if (!scanner_goes_on(scan->scanner))
		return TRUE;

	g_string_truncate(gathered->text, 0);
	g_array_set_size(gathered->parts, 0);
	gathered->lines = 0;
	if (!item->file &&
	    !gather_from_blocks(scan, item->version, gathered, error))
		return FALSE;

	if (item->file && !gather_from_file(scan, item->file, gathered))
		excerpt = (Excerpt){ item->index,
				     { item->file->text, item->file->size },
				     NULL };
	else
		excerpt.text = span_of_string(gathered->text);
	return excerpt.text.size == 0 ||
	       scan->func(&excerpt, worker, scan->data, error);
}

static gboolean
scan_ready(FileScan *scan, GError **error)
{
	gboolean scanned = TRUE;
	gsize bytes = 0;

	for (guint i = 0; i < scan->items->len && bytes < MIN_PARALLEL_BYTES;
	     i++) {
		const Item *item = &g_array_index(scan->items, Item, i);

		bytes += item->file ? item->file->size : BLOCK_BYTES;
	}
	if (bytes >= MIN_PARALLEL_BYTES)
		scanned =
			parallel_for(scan->items->len, scan_item, scan, error);
	for (guint i = 0;
	     bytes < MIN_PARALLEL_BYTES && scanned && i < scan->items->len; i++)
		scanned = scan_item(i, 0, scan, error);

	g_array_set_size(scan->items, 0);
	block_set_clear(&scan->blocks);
	return scanned;
}

static void
add_file(FileScan *scan, guint index, File *file)
{
	if (file_is_searchable(&file->info))
		g_array_append_val(scan->items,
				   ((Item){ index, cached_ref(file), NULL }));
}

static guint32
selected_lines(const Scanner *scanner, const Version *version)
{
	guint32 lines = 0;

	for (guint32 i = 0; i < version->run_count; i++)
		lines += is_selected(scanner, version->runs[i]) ?
				 version->runs[i].count :
				 0;
	return lines;
}

/*
 * Fetches and scans the next few of "versions", from *next, which it moves on.
 */
static gboolean
scan_versions(FileScan *scan, const GPtrArray *versions, const guint32 *indexes,
	      guint *next, GError **error)
{
	Store *store = scan->scanner->store;
	g_autoptr(Ids) whole = ids_new();
	g_autoptr(Ids) whole_indexes = ids_new();
	GArray *blocks = ids_new();

	for (; *next < versions->len && blocks->len < RUNS_PER_BATCH;
	     (*next)++) {
		Version *version = versions->pdata[*next];
		guint32 lines = selected_lines(scan->scanner, version);

		if (lines == 0 || !file_is_searchable(&version->info))
			continue;
		if (scan->extent == SCAN_WHOLE_FILES ||
		    lines > version->info.lines / 2) {
			ids_add(whole, version->id);
			ids_add(whole_indexes, indexes[*next]);
			continue;
		}
		for (guint32 i = 0; i < version->run_count; i++)
			if (is_selected(scan->scanner, version->runs[i]))
				ids_add(blocks, version->runs[i].block);
		g_array_append_val(
			scan->items,
			((Item){ indexes[*next], NULL, cached_ref(version) }));
	}
	if (!block_set_load(&scan->blocks, store, blocks, TRUE, error))
		return FALSE;

	g_autoptr(GPtrArray) files =
		store_files(store, ids_data(whole), whole->len, error);
	for (guint i = 0; files && i < files->len; i++)
		add_file(scan, ids_data(whole_indexes)[i], files->pdata[i]);
	return files && scan_ready(scan, error);
}

static gboolean
scan_missing(FileScan *scan, const GArray *ids, const GArray *indexes,
	     GError **error)
{
	Scanner *scanner = scan->scanner;

	for (guint at = 0; at < ids->len && scanner_goes_on(scanner);
	     at += VERSIONS_PER_BATCH) {
		g_autoptr(GPtrArray) versions = store_versions(
			scanner->store, ids_data(ids) + at,
			MIN(VERSIONS_PER_BATCH, ids->len - at), error);
		if (!versions)
			return FALSE;

		for (guint next = 0;
		     next < versions->len && scanner_goes_on(scanner);)
			if (!scan_versions(scan, versions,
					   ids_data(indexes) + at, &next,
					   error))
				return FALSE;
	}
	return TRUE;
}

static void
file_scan_clear(FileScan *scan)
{
	for (guint i = 0; i < parallel_workers(); i++) {
		g_string_free(scan->scratch[i].text, TRUE);
		g_array_unref(scan->scratch[i].parts);
		g_array_unref(scan->scratch[i].ranges);
	}
	g_free(scan->scratch);
	block_set_clear(&scan->blocks);
}

gboolean
scan_files(Scanner *scanner, const GPtrArray *entries, ScanExtent extent,
	   ExcerptFunc func, gpointer data, GError **error)
{
	g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Item));
	g_autoptr(Ids) missing = ids_new();
	g_autoptr(Ids) missing_indexes = ids_new();
	FileScan scan = { scanner,
			  extent,
			  func,
			  data,
			  items,
			  { 0 },
			  g_new0(Gathered, parallel_workers()) };

	for (guint i = 0; i < parallel_workers(); i++)
		scan.scratch[i] = (Gathered){
			g_string_new(NULL),
			g_array_new(FALSE, FALSE, sizeof(Part)),
			g_array_new(FALSE, FALSE, sizeof(TextRange)), 0
		};
	g_array_set_clear_func(items, item_clear);
	for (guint i = 0; i < entries->len; i++) {
		const TreeEntry *entry = entries->pdata[i];

		if (!scanner_is_candidate(scanner, entry))
			continue;

		g_autoptr(File) file = cache_get(
			store_key(scanner->store, CACHED_FILE, entry->version));
		if (file) {
			add_file(&scan, i, file);
		} else {
			ids_add(missing, entry->version);
			ids_add(missing_indexes, i);
		}
	}

	gboolean scanned = scan_ready(&scan, error) &&
			   scan_missing(&scan, missing, missing_indexes, error);
	file_scan_clear(&scan);
	return scanned;
}
