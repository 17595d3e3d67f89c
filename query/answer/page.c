#include "query/answer/page.h"

#include "query/answer/old_ways.h"

Page
page_of(const ToolCall *call, gint64 total)
{
	gint64 offset = tool_arg_int(call, "offset");
	gint64 count = CLAMP(total - offset, 0, tool_arg_int(call, "limit"));

	return (Page){ offset, count, offset + count < total };
}

gint64
page_items_needed(const ToolCall *call)
{
	return tool_arg_int(call, "offset") + tool_arg_int(call, "limit") + 1;
}

void
page_put(const ToolCall *call, json_t *result, Page page)
{
	json_put_int(result, "offset", page.offset);
	if (page.has_next)
		json_put_int(result, "next_offset", page.offset + page.count);
	else if (!has_old_way(call, OMITS_NEXT_OFFSET))
		json_put(result, "next_offset", json_null());

	if (has_old_way(call, SAYS_RETURNED))
		json_put_int(result, "returned", page.count);
	if (has_old_way(call, SAYS_MORE))
		json_put_bool(result, "more", page.has_next);
	if (has_old_way(call, SAYS_CUT))
		json_put_bool(result, "cut", page.has_next);
}

char *
page_end_early(const ToolCall *call, json_t *result, gint64 kept)
{
	gint64 offset = json_get_int(result, "offset");

	page_put(call, result, (Page){ offset, kept, TRUE });
	return g_strdup_printf("offset %" G_GINT64_FORMAT, offset + kept);
}

void
print_next_page(Printer *out, const json_t *result)
{
	if (json_is_integer(json_object_get(result, "next_offset")))
		print_aside(out, "more with --offset %" G_GINT64_FORMAT,
			    json_get_int(result, "next_offset"));
}
