#include "common/tool/budget.h"

#include "common/error.h"
#include "common/json/write.h"
#include "common/text/utf8.h"
#include "common/tool/lists.h"

/* For the note that the outbound filter may add, and for those of this file. */
#define FILTER_NOTE_BYTES 160
#define NOTES_BYTES (FILTER_NOTE_BYTES + 240)

/* A text is not cut shorter, so that ids and most paths stay whole. */
#define SHORTEST_TEXT 128

/* A list within an item keeps one member for so many bytes of a text. */
#define BYTES_PER_MEMBER SHORTEST_TEXT

#define CUT_MARK " […]"

gsize
budget_room(const ToolCall *call)
{
	return call->max_bytes ? call->max_bytes - NOTES_BYTES : G_MAXSIZE;
}

/* A result that is a text is sent as it is, but for the filter. */
static gsize
answer_size(const ToolCall *call, const json_t *result)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (json_is_string(result))
		utf8_append_filtered(text, json_string_value(result),
				     json_string_length(result));
	else
		json_write(text, result, JSON_REPAIRED);
	return text->len + json_size(call->notes);
}

static void
keep_bytes(json_t *text, gsize size, const char *mark)
{
	g_autoptr(GString) kept =
		g_string_new_len(json_string_value(text), (gssize)size);

	g_string_append(kept, mark);
	json_string_setn_nocheck(text, kept->str, kept->len);
}

/* Cuts the longer texts, and the longer lists that are within an item. */
static void
shorten(json_t *value, gsize max_text, gboolean is_in_item)
{
	gsize length = json_string_length(value), i;
	const char *key;
	json_t *member;

	if (length > max_text + strlen(CUT_MARK))
		keep_bytes(value,
			   utf8_prefix_bytes(json_string_value(value), length,
					     max_text),
			   CUT_MARK);
	while (is_in_item &&
	       json_array_size(value) > max_text / BYTES_PER_MEMBER)
		json_array_remove(value, json_array_size(value) - 1);
	json_array_foreach(value, i, member)
		shorten(member, max_text, TRUE);
	json_object_foreach(value, key, member)
		shorten(member, max_text, is_in_item);
}

/* Returns whether it had to be shortened. */
static gboolean
shorten_to(json_t *value, gsize max_size, gboolean is_in_item)
{
	gsize before = json_size(value), size = before;

	for (gsize text = max_size; size > max_size && text >= SHORTEST_TEXT;
	     text -= text / 4) {
		shorten(value, text, is_in_item);
		size = json_size(value);
	}
	return size < before;
}

/* One long commit message or comment must not leave the page no room. */
static gboolean
shorten_beside_page(json_t *object, const json_t *page, gsize max_size)
{
	gboolean shortened = FALSE;
	json_t *member, *item;
	const char *key;
	gsize i;

	json_object_foreach(object, key, member) {
		if (member == page)
			continue;
		if (json_is_string(member))
			shortened |= shorten_to(member, max_size, FALSE);
		json_array_foreach(member, i, item)
			shortened |= shorten_to(item, max_size, TRUE);
		shortened |= shorten_beside_page(member, page, max_size);
	}
	return shortened;
}

/*
 * These two keep about that share. They return how many items, lines or
 * characters they kept, or 0 if they could cut nothing.
 */

static gint64
cut_items(json_t *items, double share)
{
	double allowed = share * (double)json_size(items), size = 0;
	gsize kept = 0;

	while (kept + 1 < json_array_size(items)) {
		size += (double)json_size(json_array_get(items, kept)) + 1;
		if (kept > 0 && size > allowed)
			break;
		kept++;
	}
	while (kept > 0 && json_array_size(items) > kept)
		json_array_remove(items, json_array_size(items) - 1);
	return (gint64)kept;
}

static gint64
cut_text(json_t *string, double share, gboolean by_characters)
{
	Span text = json_span(string), rest = text;
	gsize allowed = (gsize)(share * (double)text.size), size = 0;
	gint64 kept = 0;

	if (by_characters) {
		size = utf8_prefix_bytes(text.data, text.size, allowed);
		kept = g_utf8_strlen(text.data, (gssize)size);
	}
	while (!by_characters && (span_take_line(&rest), rest.size > 0) &&
	       (kept == 0 || text.size - rest.size <= allowed)) {
		size = text.size - rest.size;
		kept++;
	}
	if (kept > 0)
		keep_bytes(string, size, "");
	return kept;
}

/*
 * Other fields may shrink with the page, as blame's commits do. So it is cut in
 * proportion and measured again, rather than by what is too much.
 */
static char *
end_page_early(const ToolCall *call, json_t *result, json_t *page)
{
	const ToolPaging *paging = &call->tool->paging;
	char *way_on = NULL;
	gsize room = budget_room(call);

	for (gsize size; (size = answer_size(call, result)) > room;) {
		double share = (double)room / (double)size;
		gint64 kept =
			json_is_array(page) ?
				cut_items(page, share) :
				cut_text(page, share, paging->by_characters);

		if (kept == 0)
			break;
		g_free(way_on);
		way_on = paging->end_early(call, result, kept);
	}
	return way_on;
}

gboolean
budget_fit(ToolCall *call, json_t *result, GError **error)
{
	gsize room = budget_room(call);

	if (!call->max_bytes || answer_size(call, result) <= room) {
		lists_keep_page(call, result, 0);
		return TRUE;
	}

	json_t *page = lists_main_page(call->tool, result);
	gboolean shortened = shorten_beside_page(result, page, room / 3);

	/*
	 * The page has a right to half, and gets whatever else is left. A later
	 * page has a right to more, since the lists were on the first.
	 */
	gsize right = tool_arg_int(call, "offset") > 0 ? room : room / 2;

	lists_keep_page(
		call, result,
		MAX(room - (page ? MIN(json_size(page), right) : 0), 1));

	g_autofree char *way_on =
		page ? end_page_early(call, result, page) : NULL;

	if (answer_size(call, result) > room)
		shortened |= shorten_to(
			result, room - MIN(room, json_size(call->notes)),
			FALSE);
	if (way_on)
		tool_note(call,
			  "The answer was cut to fit max_bytes. Go on with %s.",
			  way_on);
	if (shortened)
		tool_note(
			call,
			"Long texts, marked" CUT_MARK
			", or lists within an item were shortened. A larger max_bytes gives them whole.");
	if (answer_size(call, result) <= call->max_bytes - FILTER_NOTE_BYTES)
		return TRUE;
	return fail(
		error, ANNALS_ERROR_LIMIT,
		"the answer cannot be cut to %zu bytes\nhint: Give a max_bytes of at least %zu.",
		call->max_bytes, answer_size(call, result) + NOTES_BYTES);
}

void
budget_fit_error(const ToolCall *call, GError *failure)
{
	gsize size = strlen(failure->message), room = budget_room(call);

	if (size <= room)
		return;

	g_autofree char *whole = failure->message;
	gsize head = utf8_prefix_bytes(whole, size, room / 2);
	gsize tail = utf8_prefix_bytes(whole, size, size - room / 2);

	failure->message = g_strdup_printf("%.*s" CUT_MARK " %s", (int)head,
					   whole, whole + tail);
}
