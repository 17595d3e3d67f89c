#include "query/answer/size.h"

#include "common/error.h"
#include "common/text/utf8.h"

gboolean
check_line_size(const ToolCall *call, const char *path, gsize size,
		GError **error)
{
	return size <= MAX_LINE_BYTES || call_is_unlimited(call) ||
	       fail(error, ANNALS_ERROR_LIMIT,
		    "\"%s\" has a line of %zu bytes, over the limit of %d MiB for one line\n"
		    "hint: Ask for the lines or files around it, or search it with group_by \"match\".",
		    path, size, MAX_LINE_BYTES >> 20);
}

static gsize
text_bytes(json_t *value)
{
	gsize bytes = json_string_length(value), i;
	const char *key;
	json_t *member;

	json_array_foreach(value, i, member)
		bytes += text_bytes(member) + 1;
	json_object_foreach(value, key, member)
		bytes += strlen(key) + text_bytes(member);
	return bytes;
}

void
answer_trim_page(const ToolCall *call, json_t *items, Page *page)
{
	gsize kept = call_is_unlimited(call) ? json_array_size(items) : 0;

	for (gsize bytes = 0;
	     kept < json_array_size(items) && bytes < MAX_PAGE_BYTES; kept++)
		bytes += text_bytes(json_array_get(items, kept));
	while (json_array_size(items) > kept)
		json_array_remove(items, json_array_size(items) - 1);
	page->has_next |= (gint64)kept < page->count;
	page->count = (gint64)kept;
}

json_t *
answer_line(const ToolCall *call, Span text, gsize max_chars)
{
	gsize size = text.size <= max_chars || call_is_unlimited(call) ?
			     text.size :
			     utf8_prefix_chars(text.data, text.size, max_chars);

	if (size == text.size)
		return json_stringn_nocheck(text.data, size);

	g_autoptr(GString) cut =
		g_string_append(g_string_new_len(text.data, (gssize)size), "…");
	return json_stringn_nocheck(cut->str, cut->len);
}

void
answer_shorten(json_t *object, const char *key, gsize max_bytes)
{
	const char *text = json_get_text(object, key);

	if (!text || strlen(text) <= max_bytes)
		return;

	gsize size = utf8_prefix_bytes(text, strlen(text), max_bytes),
	      word = size;

	while (word > size / 2 && !g_ascii_isspace(text[word]))
		word--;

	Span head =
		span_trim_end((Span){ text, word > size / 2 ? word : size });
	g_autofree char *shorter =
		g_strdup_printf("%.*s […]", (int)head.size, head.data);

	json_put_text(object, key, shorter);
}
