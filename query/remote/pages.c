/*
 * query/remote/pages.c - joining the pages of a file, a diff, a message or a
 * list
 *
 * With a database of their own, people get these whole. A server sends
 * everyone a page at a time.
 */
#include "query/remote/remote.h"

#include "common/tool/lists.h"

/* Whether a diff, a patch or a message goes on at "next_offset". */
static gboolean
has_more_text(const ToolCall *call, const json_t *result)
{
	if (json_object_get(result, "total_characters"))
		return json_get_int(result, "next_offset") > 0 &&
		       !tool_has_arg(call, "limit");
	return json_get_bool(result, "cut") &&
	       (json_get_text(result, "diff") || json_get_text(result, "text"));
}

/*
 * Whether a file or its blame goes on after "end_line". Where a function ends
 * is known only to the server.
 */
static gboolean
has_more_lines(const ToolCall *call, const json_t *result)
{
	return json_get_bool(result, "cut") &&
	       json_object_get(result, "end_line") &&
	       (json_object_get(result, "content") ||
		json_object_get(result, "lines")) &&
	       !tool_has_arg(call, "function");
}

/* Points the call's arguments at the next page, if there is one to join. */
static gboolean
turn_page(ToolCall *call, const json_t *result)
{
	if (has_more_text(call, result))
		json_put_int(call->args, "offset",
			     json_get_int(result, "next_offset"));
	else if (has_more_lines(call, result))
		json_put_int(call->args, "start_line",
			     json_get_int(result, "end_line") + 1);
	else
		return FALSE;
	return TRUE;
}

static void
append_text(json_t *result, const json_t *page, const char *key)
{
	json_t *text = json_object_get(result, key);
	const json_t *more = json_object_get(page, key);

	if (!json_is_string(text) || !json_is_string(more))
		return;

	g_autoptr(GString) joined = g_string_new_len(
		json_string_value(text), (gssize)json_string_length(text));
	g_string_append_len(joined, json_string_value(more),
			    (gssize)json_string_length(more));
	json_string_setn_nocheck(text, joined->str, joined->len);
}

static void
join_page(json_t *result, const json_t *page)
{
	static const char *const ends[] = { "cut", "end_line", "next_offset" };

	append_text(result, page, "content");
	append_text(result, page, "diff");
	append_text(result, page, "text");
	json_array_extend(json_object_get(result, "lines"),
			  json_object_get(page, "lines"));
	json_object_update(json_object_get(result, "commits"),
			   json_object_get(page, "commits"));
	for (gsize i = 0; i < G_N_ELEMENTS(ends); i++) {
		json_object_del(result, ends[i]);
		json_object_set(result, ends[i],
				json_object_get(page, ends[i]));
	}
}

/* A branch may have moved since the first page; then the result stays cut. */
static gboolean
is_same_revision(const json_t *result, const json_t *page)
{
	static const char *const keys[] = { "sha", "from", "to" };

	for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
		const json_t *first = json_object_get(result, keys[i]);

		if (first && !json_equal(first, json_object_get(page, keys[i])))
			return FALSE;
	}
	return TRUE;
}

static gboolean
join_lists(const char *url, ToolCall *call, json_t *result, GError **error)
{
	if (tool_has_arg(call, "list_page"))
		return TRUE;
	for (gint64 next; (next = json_get_int(result, "next_list_page")) >
			  tool_arg_int(call, "list_page");) {
		json_put_int(call->args, "list_page", next);

		g_autoptr(json_t) page = remote_call_once(url, call, error);
		if (!page)
			return FALSE;
		if (!is_same_revision(result, page))
			break;
		lists_join(call->tool, result, page);
	}
	return TRUE;
}

json_t *
remote_call_run(const char *url, ToolCall *call, GError **error)
{
	g_autoptr(json_t) asked = json_copy(call->args);
	g_autoptr(json_t) result = remote_call_once(url, call, error);
	gboolean joins = call->for_person && !call->max_bytes;

	if (result && joins && !join_lists(url, call, result, error))
		return NULL;
	while (result && joins && turn_page(call, result)) {
		g_autoptr(json_t) page = remote_call_once(url, call, error);

		if (!page)
			return NULL;
		if (!is_same_revision(result, page))
			break;
		join_page(result, page);
	}
	json_object_clear(call->args);
	json_object_update(call->args, asked);
	return g_steal_pointer(&result);
}
