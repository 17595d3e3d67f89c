/*
 * common/tool/lists.c - pages for a result's other lists
 */
#include "common/tool/lists.h"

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

void
lists_keep_page(ToolCall *call, json_t *result)
{
	gint64 page = MAX(tool_arg_int(call, "list_page"), 1);
	g_autoptr(json_t) totals = json_object();
	g_autoptr(GString) cut = g_string_new(NULL);

	if (call_is_unlimited(call) && !tool_has_arg(call, "list_page"))
		return;
	for (const ToolList *l = call->tool->lists; l && l->path; l++) {
		g_autoptr(GPtrArray) lists = find_lists(result, l);
		gsize start = (gsize)(page - 1) * l->page_size, longest = 0;

		for (guint i = 0; i < lists->len; i++) {
			longest =
				MAX(longest, json_array_size(lists->pdata[i]));
			keep_items(lists->pdata[i], start, l->page_size);
		}
		if (longest > l->page_size)
			json_put_int(totals, l->path, (gint64)longest);
		if (longest > start + l->page_size)
			g_string_append_printf(cut, "%s%s",
					       cut->len ? ", " : "", l->path);
	}
	if (json_object_size(totals) > 0)
		json_object_set(result, "list_totals", totals);
	if (cut->len == 0)
		return;
	json_put_int(result, "next_list_page", page + 1);
	tool_note(call,
		  "These lists go on with list_page %" G_GINT64_FORMAT ": %s.",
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
