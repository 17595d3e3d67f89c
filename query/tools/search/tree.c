/*
 * query/tools/search/tree.c - searching one revision
 *
 * The first pass only counts, in every file. The second finds the lines, in
 * just the files that the page shows.
 */
#include "query/tools/search/search.h"

#include "query/code/source.h"
#include "query/code/tally.h"

/* A file with matches. */
typedef struct {
	const TreeEntry *entry;
	guint32 lines, terms;
	guint64 items; /* its lines, or their matched parts */

	/* Its share of the page. */
	guint64 skip, take;
	json_t *listed;
} Found;

typedef struct {
	Search *search;
	gboolean by_match, definitions, functions;
	guint32 context;
	GPtrArray *terms; /* a Matcher for each query, to order by coverage */
	Tally *tally;	  /* if the matched parts are to be counted */
	GArray *found;
	gint64 items; /* of all those */
} TreeSearch;

/* The matched parts of a line, as MatchSpans. */
static GArray *
parts_of(const TreeSearch *tree, Span line, GError **error)
{
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(MatchSpan));

	return matcher_spans(tree->search->matcher, line.data, line.size, parts,
			     error) ?
		       g_steal_pointer(&parts) :
		       NULL;
}

static Span
part_text(Span line, const GArray *parts, guint index)
{
	const MatchSpan *part = &g_array_index(parts, MatchSpan, index);

	return span_between(line.data + part->start, line.data + part->end);
}

static int
compare_offsets(gconstpointer a, gconstpointer b)
{
	guint32 left = ((const MatchSpan *)a)->start,
		right = ((const MatchSpan *)b)->start;

	return (left > right) - (left < right);
}

/* A MatchSpan for the name of each definition in a whole file, in order. */
static GArray *
defined_names(const TreeSearch *tree, const Excerpt *file)
{
	const TreeEntry *entry =
		g_array_index(tree->found, Found, file->index).entry;
	g_autoptr(Source) source = source_of_text(tree->search->store,
						  source_id(entry), file->text);
	GArray *names = g_array_new(FALSE, FALSE, sizeof(MatchSpan));

	for (guint i = 0; i < source->outline.definitions->len; i++) {
		const Definition *definition =
			outline_definition(&source->outline, i);
		Span written = definition->written;
		MatchSpan name = { (guint32)(written.data - source->text),
				   (guint32)(span_end(written) -
					     source->text) };

		if (definition->kind != DEFINES_MEMBER)
			g_array_append_val(names, name);
	}
	g_array_sort(names, compare_offsets);
	return names;
}

/* An empty query has no parts, and lists every definition. */
static gboolean
matches_in_name(const GArray *parts, const LineHit *hit, MatchSpan name)
{
	for (guint i = 0; i < parts->len; i++) {
		MatchSpan part = g_array_index(parts, MatchSpan, i);

		if (hit->offset + part.start < name.end &&
		    name.start < hit->offset + part.end)
			return TRUE;
	}
	return parts->len == 0;
}

static gboolean
keep_definitions(const TreeSearch *tree, const Excerpt *file, GArray *hits,
		 GError **error)
{
	g_autoptr(GArray) names = defined_names(tree, file);
	guint kept = 0;

	for (guint i = 0, next = 0; i < hits->len; i++) {
		LineHit hit = g_array_index(hits, LineHit, i);
		g_autoptr(GArray) parts = NULL;
		gboolean in_name = FALSE;

		for (; next < names->len; next++) {
			MatchSpan name = g_array_index(names, MatchSpan, next);

			if (name.start >= hit.offset + hit.length)
				break;
			if (name.start < hit.offset || in_name)
				continue;
			if (!parts &&
			    !(parts = parts_of(tree, excerpt_hit(file, &hit),
					       error)))
				return FALSE;
			in_name = matches_in_name(parts, &hit, name);
		}
		if (in_name)
			g_array_index(hits, LineHit, kept++) = hit;
	}
	g_array_set_size(hits, kept);
	return TRUE;
}

static GArray *
find_hits(const TreeSearch *tree, const Excerpt *excerpt, GError **error)
{
	g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(LineHit));

	if (!matcher_scan(tree->search->matcher, excerpt->text.data,
			  excerpt->text.size, hits, error) ||
	    (tree->definitions && hits->len > 0 &&
	     !keep_definitions(tree, excerpt, hits, error)))
		return NULL;
	return g_steal_pointer(&hits);
}

static gboolean
count_hits(const TreeSearch *tree, const Excerpt *excerpt, guint worker,
	   Found *found, GError **error)
{
	g_autoptr(GArray) hits = find_hits(tree, excerpt, error);

	if (!hits)
		return FALSE;

	gsize tallied = 0;
	found->lines = hits->len;
	found->items = tree->by_match ? 0 : hits->len;
	for (guint i = 0; tree->by_match && i < hits->len; i++) {
		Span line =
			excerpt_hit(excerpt, &g_array_index(hits, LineHit, i));
		g_autoptr(GArray) parts = parts_of(tree, line, error);

		if (!parts)
			return FALSE;
		found->items += parts->len;
		for (guint n = 0; tree->tally && n < parts->len; n++)
			tallied += tally_add(tree->tally, worker,
					     part_text(line, parts, n));
	}
	scanner_reserve(tree->search->scanner, tallied);
	return TRUE;
}

static gboolean
count_file(const Excerpt *excerpt, guint worker, gpointer data, GError **error)
{
	const TreeSearch *tree = data;
	Found *found = &g_array_index(tree->found, Found, excerpt->index);
	Span text = excerpt->text;
	gsize count = 0;

	if (tree->by_match || tree->definitions) {
		if (!count_hits(tree, excerpt, worker, found, error))
			return FALSE;
	} else {
		if (!matcher_count(tree->search->matcher, text.data, text.size,
				   &count, error))
			return FALSE;
		found->items = found->lines = count;
	}

	for (guint i = 0; found->lines > 0 && i < tree->terms->len; i++) {
		if (!matcher_count(tree->terms->pdata[i], text.data, text.size,
				   &count, error))
			return FALSE;
		found->terms += count > 0;
	}
	return TRUE;
}

static json_t *
shown_text(const Search *search, Span text)
{
	return answer_line(search->call, text, MAX_LINE_CHARS);
}

static void
put_context(const Search *search, json_t *item, const char *key,
	    const Lines *lines, guint32 start, guint32 end)
{
	json_t *texts = start < end ? json_put_array(item, key) : NULL;

	for (guint32 i = start; i < end; i++)
		json_array_append_new(texts,
				      shown_text(search, lines_span(lines, i)));
}

/* "lines" are those of the whole file if context is wanted, and else none. */
static void
list_item(const TreeSearch *tree, Found *found, const Lines *lines,
	  guint32 line, Span text)
{
	if (found->skip > 0) {
		found->skip--;
		return;
	}
	if (json_array_size(found->listed) == found->take)
		return;

	json_t *item = json_push_object(found->listed);
	json_put_text(item, "path", found->entry->name);
	json_put_int(item, "line", line + 1);
	json_put(item, "text", shown_text(tree->search, text));
	put_context(tree->search, item, "before", lines,
		    line - MIN(line, tree->context), line);
	put_context(tree->search, item, "after", lines, line + 1,
		    MIN(lines->count, line + 1 + tree->context));
}

static void
put_functions(const TreeSearch *tree, const Found *found, const Excerpt *file)
{
	g_autoptr(Source) source = source_of_text(
		tree->search->store, source_id(found->entry), file->text);
	json_t *item;
	gsize i;

	json_array_foreach(found->listed, i, item) {
		const Definition *function = outline_function_of_line(
			&source->outline,
			(guint32)json_get_int(item, "line") - 1);

		if (function)
			json_put_bytes(item, "function", function->name.data,
				       function->name.size);
	}
}

static gboolean
list_file(const Excerpt *excerpt, guint worker G_GNUC_UNUSED, gpointer data,
	  GError **error)
{
	const TreeSearch *tree = data;
	Found *found = &g_array_index(tree->found, Found, excerpt->index);
	g_autoptr(GArray) hits = find_hits(tree, excerpt, error);
	g_auto(Lines) lines = { 0 };

	if (!hits)
		return FALSE;
	if (tree->context > 0)
		lines_init(&lines, excerpt->text.data, excerpt->text.size);

	for (guint i = 0;
	     i < hits->len && json_array_size(found->listed) < found->take;
	     i++) {
		const LineHit *hit = &g_array_index(hits, LineHit, i);
		guint32 line = excerpt_line(excerpt, hit->index);
		Span text = excerpt_hit(excerpt, hit);

		if (!tree->by_match) {
			list_item(tree, found, &lines, line, text);
			continue;
		}

		g_autoptr(GArray) parts = parts_of(tree, text, error);
		if (!parts)
			return FALSE;
		for (guint n = 0; n < parts->len; n++)
			list_item(tree, found, &lines, line,
				  part_text(text, parts, n));
	}
	if (tree->functions && path_may_be_source(found->entry->name))
		put_functions(tree, found, excerpt);
	return TRUE;
}

/* Leaves in tree->found the files of the page, and returns their entries. */
static GPtrArray *
plan_page(TreeSearch *tree, Page page)
{
	GPtrArray *entries = g_ptr_array_new();
	guint64 skip = page.offset, room = page.count;

	for (guint i = 0; i < tree->found->len && room > 0; i++) {
		Found found = g_array_index(tree->found, Found, i);

		found.skip = MIN(skip, found.items);
		found.take = MIN(room, found.items - found.skip);
		skip -= found.skip;
		room -= found.take;
		if (found.take > 0) {
			found.listed = json_array();
			g_array_index(tree->found, Found, entries->len) = found;
			g_ptr_array_add(entries, (gpointer)found.entry);
		}
	}
	g_array_set_size(tree->found, entries->len);
	return entries;
}

static gboolean
list_lines(TreeSearch *tree, GError **error)
{
	Search *search = tree->search;
	Page page = search->page = page_of(search->call, tree->items);
	g_autoptr(GPtrArray) entries = plan_page(tree, page);
	json_t *lines = json_put_array(search->result, "lines");
	ScanExtent extent =
		tree->context || tree->definitions || tree->functions ?
			SCAN_WHOLE_FILES :
			SCAN_EXCERPTS;

	/* What was counted in time is worth showing, however late that is. */
	search->scanner->is_untimed = TRUE;
	gboolean listed = scan_files(search->scanner, entries, extent,
				     list_file, tree, error);
	for (guint i = 0; i < tree->found->len; i++) {
		g_autoptr(json_t) own =
			g_array_index(tree->found, Found, i).listed;

		json_array_extend(lines, own);
	}
	answer_trim_page(search->call, lines, &search->page);
	return listed;
}

static void
list_files(const TreeSearch *tree)
{
	Search *search = tree->search;
	json_t *files = json_put_array(search->result, "files");
	Page page = search->page = page_of(search->call, tree->found->len);

	for (gint64 i = page.offset; i < page.offset + page.count; i++) {
		const Found *found = &g_array_index(tree->found, Found, i);
		json_t *file = json_push_object(files);

		json_put_text(file, "path", found->entry->name);
		json_put_int(file, "lines", found->lines);
		if (tree->terms->len > 0)
			json_put_int(file, "terms", found->terms);
	}
}

static void
list_matches(const TreeSearch *tree)
{
	Search *search = tree->search;
	const GPtrArray *items = tally_sorted(tree->tally);
	json_t *matches = json_put_array(search->result, "matches");
	Page page = search->page = page_of(search->call, items->len);

	for (gint64 i = page.offset; i < page.offset + page.count; i++) {
		const TallyItem *item = items->pdata[i];
		json_t *match = json_push_object(matches);

		json_put(match, "text", shown_text(search, item->text));
		json_put_int(match, "count", (gint64)item->count);
	}
	answer_trim_page(search->call, matches, &search->page);
}

static int
compare_coverage(gconstpointer a, gconstpointer b)
{
	return (int)((const Found *)b)->terms - (int)((const Found *)a)->terms;
}

/* Leaves in tree->found the files with matches, in the order asked for. */
static gboolean
count_files(TreeSearch *tree, GError **error)
{
	Search *search = tree->search;
	g_autoptr(GPtrArray) entries = filter_entries(
		search->call, search->filter, search->place.tree, error);

	if (!entries)
		return FALSE;
	scanner_keep_candidates(search->scanner, entries);
	g_array_set_size(tree->found, entries->len);
	for (guint i = 0; i < entries->len; i++)
		g_array_index(tree->found, Found, i).entry = entries->pdata[i];
	if (!scan_files(search->scanner, entries,
			tree->definitions ? SCAN_WHOLE_FILES : SCAN_EXCERPTS,
			count_file, tree, error))
		return FALSE;

	for (guint i = 0; i < entries->len; i++) {
		Found found = g_array_index(tree->found, Found, i);

		if (found.lines == 0)
			continue;
		g_array_index(tree->found, Found, search->total_files++) =
			found;
		search->total_lines += found.lines;
		tree->items += (gint64)found.items;
	}
	g_array_set_size(tree->found, search->total_files);
	if (tree->terms->len > 0)
		g_array_sort(tree->found, compare_coverage);
	return TRUE;
}

static gboolean
add_terms(TreeSearch *tree, GError **error)
{
	MatchSpec spec = tree->search->patterns.spec;

	for (char **query = tree->search->patterns.any; *query; query++) {
		const char *one[] = { *query, NULL };

		spec.any = one;
		Matcher *matcher = matcher_new(&spec, error);
		if (!matcher)
			return FALSE;
		g_ptr_array_add(tree->terms, matcher);
	}
	return TRUE;
}

gboolean
search_tree(Search *search, GError **error)
{
	gboolean by_match = search_arg_is(search, "group_by", "match");
	g_autoptr(GArray) found = g_array_new(FALSE, TRUE, sizeof(Found));
	g_autoptr(GPtrArray) terms =
		g_ptr_array_new_with_free_func((GDestroyNotify)matcher_free);
	g_autoptr(Tally) tally =
		by_match && search_arg_is(search, "output", "counts") ?
			tally_new() :
			NULL;
	TreeSearch tree = { .search = search,
			    .by_match = by_match,
			    .definitions =
				    tool_arg_bool(search->call, "definitions"),
			    .functions =
				    tool_arg_bool(search->call, "functions"),
			    .context = tool_arg_int(search->call, "context"),
			    .terms = terms,
			    .tally = tally,
			    .found = found };

	if ((search_arg_is(search, "order", "coverage") &&
	     !add_terms(&tree, error)) ||
	    !count_files(&tree, error))
		return FALSE;
	if (by_match)
		json_put_int(search->result, "total_matches", tree.items);

	if (search_arg_is(search, "output", "lines"))
		return list_lines(&tree, error);
	if (tally)
		list_matches(&tree);
	else
		list_files(&tree);
	return TRUE;
}
