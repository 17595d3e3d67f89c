#include "query/grep/batch.h"

#define FIRST_SIZE 512
#define LARGEST_SIZE 2048
#define MAX_LINK_DEPTH 8

typedef struct {
	guint32 number, length;
	gboolean selected;
} Wanted;

typedef struct {
	GrepTarget target;
	gboolean skipped;

	/* What the scan found: a count, or the lines to report, joined. */
	gsize count;
	GArray *lines; /* of Wanted */
	GString *text;
} Item;

struct Batch {
	GrepSearch *search;
	Scanner *scanner;
	Matcher *anything; /* the scanner's under -v, else NULL */
	GArray *items;
	guint size;
	GPtrArray *scanned; /* the Item of each entry under scan */
};

static void
item_clear(gpointer data)
{
	Item *item = data;

	g_free(item->target.name);
	cached_unref(item->target.tree);
	g_clear_pointer(&item->lines, g_array_unref);
	if (item->text)
		g_string_free(item->text, TRUE);
}

Batch *
batch_new(GrepSearch *search, GError **error)
{
	static const char *const every_line[] = { "", NULL };
	const Workspace *workspace = search->workspace;

	/* The index cannot tell which files have a line that does not match. */
	g_autoptr(Matcher) anything =
		search->request->invert ?
			matcher_new(&(MatchSpec){ .any = every_line }, NULL) :
			NULL;
	Scanner *scanner = scanner_new(
		workspace->call, workspace->store,
		anything ? anything : search->request->matcher, error);

	if (!scanner)
		return NULL;

	Batch *batch = g_new(Batch, 1);

	*batch = (Batch){ search,
			  scanner,
			  g_steal_pointer(&anything),
			  g_array_new(FALSE, FALSE, sizeof(Item)),
			  FIRST_SIZE,
			  g_ptr_array_new() };
	g_array_set_clear_func(batch->items, item_clear);
	return batch;
}

void
batch_free(Batch *batch)
{
	scanner_free(batch->scanner);
	g_clear_pointer(&batch->anything, matcher_free);
	g_array_unref(batch->items);
	g_ptr_array_unref(batch->scanned);
	g_free(batch);
}

/* Leaves the target at a file that is no link, or with a problem. */
static gboolean
follow_link(Store *store, GrepTarget *target, GError **error)
{
	target->problem = "Too many levels of symbolic links";
	for (guint depth = 0; depth < MAX_LINK_DEPTH; depth++) {
		g_autoptr(File) file =
			store_file(store, target->entry->version, error);

		if (!file)
			return FALSE;
		if (!S_ISLNK(file->info.mode)) {
			target->problem = NULL;
			return TRUE;
		}

		g_autofree char *link = span_dup(file_bytes(file));
		g_autofree char *folder =
			g_path_get_dirname(target->entry->name);
		g_autofree char *path = workspace_path(
			&(Workspace){ .folder = folder }, link, NULL);

		target->entry = path ? tree_find(target->tree, path) : NULL;
		if (!target->entry) {
			target->is_folder =
				path && tree_has(target->tree, path);
			target->problem =
				target->is_folder ? IS_A_FOLDER : NO_SUCH_FILE;
			return TRUE;
		}
	}
	target->entry = NULL;
	return TRUE;
}

/* Else a link or a submodule simply has no matching line. */
static gboolean
kind_matters(const GrepRequest *request, const GrepTarget *target)
{
	return target->entry && (target->named || request->follow_links ||
				 request->show == SHOW_COUNTS ||
				 request->show == SHOW_FILES_WITHOUT);
}

static gboolean
sort_out_links(Batch *batch, GError **error)
{
	const GrepRequest *request = batch->search->request;
	Store *store = batch->scanner->store;
	g_autoptr(GArray) ids = ids_new();
	g_autoptr(GPtrArray) items = g_ptr_array_new();

	for (guint i = 0; i < batch->items->len; i++) {
		Item *item = &g_array_index(batch->items, Item, i);

		if (kind_matters(request, &item->target)) {
			ids_add(ids, item->target.entry->version);
			g_ptr_array_add(items, item);
		}
	}

	g_autoptr(GPtrArray) versions =
		store_versions(store, ids_data(ids), ids->len, error);

	for (guint i = 0; versions && i < versions->len; i++) {
		const Version *version = versions->pdata[i];
		Item *item = items->pdata[i];

		if (!S_ISLNK(version->info.mode) ||
		    !(item->target.named || request->follow_links))
			item->skipped = !S_ISREG(version->info.mode);
		else if (!follow_link(store, &item->target, error))
			return FALSE;
	}
	return versions != NULL;
}

static void
want_line(Item *item, guint32 index, Span line, gboolean selected)
{
	Wanted wanted = { index + 1, line.size, selected };

	g_array_append_val(item->lines, wanted);
	g_string_append_len(item->text, line.data, (gssize)line.size);
}

/* Takes the selected lines of a whole file, and those near them. */
static void
want_with_context(const GrepRequest *request, Item *item, Span text,
		  const GArray *hits)
{
	g_auto(Lines) lines = { 0 };

	lines_init(&lines, text.data, text.size);

	g_autofree guint8 *matches = g_malloc0(lines.count + 1);
	gint64 next = 0, context_end = 0;

	for (guint i = 0; i < hits->len; i++)
		matches[g_array_index(hits, LineHit, i).index] = TRUE;
	for (gint64 i = 0; i < lines.count; i++) {
		if (matches[i] != request->invert) {
			next = MAX(next, i - request->before);
			context_end = i + 1 + request->after;
		}
		for (; i < context_end && next <= i; next++)
			want_line(item, next, lines_span(&lines, next),
				  matches[next] != request->invert);
	}
}

static gboolean
count_selected(const GrepRequest *request, Item *item, Span text,
	       GError **error)
{
	if (!matcher_count(request->matcher, text.data, text.size, &item->count,
			   error))
		return FALSE;
	if (request->invert) {
		g_auto(Lines) lines = { 0 };

		lines_init(&lines, text.data, text.size);
		item->count = lines.count - item->count;
	}
	return TRUE;
}

static gboolean
needs_whole_files(const GrepRequest *request)
{
	return request->invert || request->before > 0 || request->after > 0;
}

static gboolean
scan_one(const Excerpt *excerpt, guint worker G_GNUC_UNUSED, gpointer data,
	 GError **error)
{
	const Batch *batch = data;
	const GrepRequest *request = batch->search->request;
	Item *item = batch->scanned->pdata[excerpt->index];
	Span text = excerpt->text;

	if (request->show != SHOW_LINES)
		return count_selected(request, item, text, error);

	g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(LineHit));

	if (!matcher_scan(request->matcher, text.data, text.size, hits, error))
		return FALSE;
	if (hits->len == 0 && !request->invert)
		return TRUE;
	item->lines = g_array_new(FALSE, FALSE, sizeof(Wanted));
	item->text = g_string_new(NULL);
	if (needs_whole_files(request)) {
		want_with_context(request, item, text, hits);
		return TRUE;
	}
	for (guint i = 0; i < MIN(hits->len, request->max_count); i++) {
		LineHit hit = g_array_index(hits, LineHit, i);

		want_line(item, excerpt_line(excerpt, hit.index),
			  excerpt_hit(excerpt, &hit), TRUE);
	}
	return TRUE;
}

static gboolean
scan_items(Batch *batch, GError **error)
{
	g_autoptr(GPtrArray) entries = g_ptr_array_new();

	g_ptr_array_set_size(batch->scanned, 0);
	for (guint i = 0; i < batch->items->len; i++) {
		Item *item = &g_array_index(batch->items, Item, i);

		if (item->target.entry) {
			g_ptr_array_add(entries, (gpointer)item->target.entry);
			g_ptr_array_add(batch->scanned, item);
		}
	}
	return scan_files(batch->scanner, entries,
			  needs_whole_files(batch->search->request) ?
				  SCAN_WHOLE_FILES :
				  SCAN_EXCERPTS,
			  scan_one, batch, error);
}

static void
report_item(GrepSearch *search, const Item *item)
{
	const GrepTarget *target = &item->target;
	gsize offset = 0;

	if (target->problem)
		grep_complain(search, target->name, target->problem);
	if (item->skipped || (target->problem && !target->is_folder))
		return;
	report_open(&search->report, target->name, target->several);
	report_count(&search->report, item->count);
	for (guint i = 0; item->lines && i < item->lines->len; i++) {
		Wanted line = g_array_index(item->lines, Wanted, i);

		if (!report_line(
			    &search->report, line.number,
			    (Span){ item->text->str + offset, line.length },
			    line.selected))
			break;
		offset += line.length;
	}
	report_close(&search->report);
}

gboolean
batch_flush(Batch *batch, GError **error)
{
	Report *report = &batch->search->report;

	if (!report_is_done(report) &&
	    (!sort_out_links(batch, error) || !scan_items(batch, error)))
		return FALSE;

	/* A scan that was cut short is past the deadline, and ends the flow. */
	flow_check_time(report->out->flow);
	for (guint i = 0; i < batch->items->len && !report_is_done(report); i++)
		report_item(batch->search,
			    &g_array_index(batch->items, Item, i));
	g_array_set_size(batch->items, 0);
	batch->size = LARGEST_SIZE;
	return TRUE;
}

gboolean
batch_add(Batch *batch, GrepTarget target, GError **error)
{
	Item item = { .target = target };

	cached_ref(target.tree);
	g_array_append_val(batch->items, item);
	return batch->items->len < batch->size || batch_flush(batch, error);
}
