/*
 * common/tool/lists.c - pages for a result's other lists
 */
#include "common/tool/lists.h"

#include "common/json/write.h"

/* For "list_totals", "next_list_page" and the note. */
#define PAGING_BYTES 240

/* A list that is shorter is never cut for its size. */
#define LEAST_SHARE 200

typedef struct {
	char *path;
	json_t *items;
	gsize page_size; /* G_MAXSIZE unless the tool names it */
	gsize bytes;	 /* of all its items; 0 if they are not limited */
} List;

static void
list_clear(gpointer list)
{
	g_free(((List *)list)->path);
}

json_t *
lists_main_page(const Tool *tool, json_t *result)
{
	if (!tool->paging.fields)
		return tool->paging.end_early ? result : NULL;

	g_auto(GStrv) names = g_strsplit(tool->paging.fields, " ", 0);
	json_t *page = NULL;

	for (char **name = names; *name && !page; name++)
		page = json_object_get(result, *name);
	return page;
}

/* Gathers the lists at the end of a path, from every item on the way. */
static void
gather(json_t *value, char **path, GPtrArray *lists)
{
	json_t *item;
	gsize i;

	if (!*path)
		g_ptr_array_add(lists, value);
	else if (!json_is_array(value))
		gather(json_object_get(value, *path), path + 1, lists);
	else
		json_array_foreach(value, i, item)
			gather(item, path, lists);
}

/* An absent list is NULL there, so that those of two pages line up. */
static GPtrArray *
find_lists(const json_t *result, const ToolList *declared)
{
	g_auto(GStrv) path = g_strsplit(declared->path, ".", 0);
	GPtrArray *lists = g_ptr_array_new();

	gather((json_t *)result, path, lists);
	return lists;
}

static void
keep_items(json_t *list, gsize start, gsize count)
{
	g_autoptr(json_t) kept = json_array();

	for (gsize i = start; i < MIN(start + count, json_array_size(list));
	     i++)
		json_array_append(kept, json_array_get(list, i));
	json_array_clear(list);
	json_array_extend(list, kept);
}

/* All that the tool names; or only those within the items of "page". */
static void
add_declared(GArray *lists, const Tool *tool, const json_t *result,
	     gboolean all, const json_t *page)
{
	for (const ToolList *l = tool->lists; l && l->path; l++) {
		if (!all &&
		    (!page || json_object_getn(result, l->path,
					       strcspn(l->path, ".")) != page))
			continue;

		g_autoptr(GPtrArray) found = find_lists(result, l);
		for (guint i = 0; i < found->len; i++)
			g_array_append_val(lists, ((List){ g_strdup(l->path),
							   found->pdata[i],
							   l->page_size, 0 }));
	}
}

/* Those that are within no other list. */
static void
add_outermost(GArray *lists, const Tool *tool, json_t *object,
	      const char *prefix, const json_t *page)
{
	const char *key;
	json_t *member;

	json_object_foreach(object, key, member) {
		g_autofree char *path =
			g_strconcat(prefix, *prefix ? "." : "", key, NULL);
		gsize page_size = G_MAXSIZE;

		add_outermost(lists, tool, member, path, page);
		if (!json_is_array(member) || member == page)
			continue;
		for (const ToolList *l = tool->lists; l && l->path; l++)
			if (g_str_equal(l->path, path))
				page_size = l->page_size;
		g_array_append_val(lists,
				   ((List){ g_steal_pointer(&path), member,
					    page_size, json_size(member) }));
	}
}

static gsize
bytes_within(const GArray *lists, gsize share)
{
	gsize total = 0;

	for (guint i = 0; i < lists->len; i++)
		total += MIN(g_array_index(lists, List, i).bytes, share);
	return total;
}

/* What each list may take. The short ones leave their share to the others. */
static gsize
share_out(const GArray *lists, const json_t *result, const json_t *main_page,
	  gsize max_bytes)
{
	gsize rest = json_size(result) + PAGING_BYTES -
		     bytes_within(lists, G_MAXSIZE) -
		     (main_page ? json_size(main_page) : 0);
	gsize share = max_bytes;

	while (share > LEAST_SHARE &&
	       rest + bytes_within(lists, share) > max_bytes)
		share = share * 9 / 10;
	return share;
}

/* Where the page that begins at "start" ends. It has at least one item. */
static gsize
page_end(const List *list, gsize start, gsize share)
{
	gsize end = start +
		    MIN(list->page_size, json_array_size(list->items) - start);

	for (gsize i = start, bytes = 0; list->bytes > share && i < end; i++) {
		bytes += json_size(json_array_get(list->items, i)) + 1;
		if (i > start && bytes > share)
			return i;
	}
	return end;
}

/* Returns whether another page follows. */
static gboolean
keep_page(const List *list, gint64 page, gsize share, json_t *totals)
{
	gsize count = json_array_size(list->items), start = 0,
	      end = page_end(list, 0, share);

	if (end < count)
		json_put_int(
			totals, list->path,
			MAX(json_get_int(totals, list->path), (gint64)count));

	/* A commit's parents, say, are on every page. */
	if (end == count && list->page_size == G_MAXSIZE)
		return FALSE;
	while (--page > 0 && start < count) {
		start = end;
		end = page_end(list, start, share);
	}
	keep_items(list->items, start, end - start);
	return end < count;
}

void
lists_keep_page(ToolCall *call, json_t *result, gsize max_bytes)
{
	if (call_is_unlimited(call) && !call->max_bytes &&
	    !tool_has_arg(call, "list_page"))
		return;

	const json_t *main_page =
		max_bytes ? lists_main_page(call->tool, result) : NULL;
	g_autoptr(GArray) lists = g_array_new(FALSE, FALSE, sizeof(List));

	g_array_set_clear_func(lists, list_clear);
	add_declared(lists, call->tool, result, !max_bytes, main_page);
	if (max_bytes)
		add_outermost(lists, call->tool, result, "", main_page);

	gint64 page = MAX(tool_arg_int(call, "list_page"), 1);
	gsize share =
		max_bytes ? share_out(lists, result, main_page, max_bytes) : 0;
	g_autoptr(json_t) totals = json_object();
	g_autoptr(GString) cut = g_string_new(NULL);
	const char *last_cut = "";

	for (guint i = 0; i < lists->len; i++) {
		const List *list = &g_array_index(lists, List, i);

		if (keep_page(list, page, share, totals) &&
		    !g_str_equal(list->path, last_cut)) {
			g_string_append_printf(
				cut, "%s%s", cut->len ? ", " : "", list->path);
			last_cut = list->path;
		}
	}
	if (json_object_size(totals) > 0)
		json_object_set(result, "list_totals", totals);
	if (cut->len == 0)
		return;
	json_put_int(result, "next_list_page", page + 1);

	/*
	 * Within max_bytes, another offset may give these pages other bounds.
	 */
	tool_note(call,
		  "These lists go on with list_page %" G_GINT64_FORMAT
		  " and otherwise the same arguments: %s.",
		  page + 1, cut->str);
}

void
lists_join(const Tool *tool, json_t *result, const json_t *page)
{
	static const char *const ends[] = { "next_list_page", "notes" };

	for (const ToolList *l = tool->lists; l && l->path; l++) {
		g_autoptr(GPtrArray) lists = find_lists(result, l);
		g_autoptr(GPtrArray) more = find_lists(page, l);

		for (guint i = 0; i < MIN(lists->len, more->len); i++)
			json_array_extend(lists->pdata[i], more->pdata[i]);
	}
	for (gsize i = 0; i < G_N_ELEMENTS(ends); i++) {
		json_object_del(result, ends[i]);
		json_object_set(result, ends[i],
				json_object_get(page, ends[i]));
	}
}
