#include "query/answer/old_ways.h"

static const struct {
	const char *tool;
	OldWay ways;
} table[] = {
	{ "search", OMITS_NEXT_OFFSET | SAYS_CUT | SAYS_RETURNED },
	{ "list_files", OMITS_NEXT_OFFSET | SAYS_CUT },
	{ "why", OMITS_NEXT_OFFSET },
	{ "line_history", OMITS_NEXT_OFFSET | SAYS_MORE },
	{ "get_commit", OMITS_NEXT_OFFSET | SAYS_CUT },
	{ "search_commits", OMITS_NEXT_OFFSET | SAYS_MORE | SAYS_INCOMPLETE |
				    INCLUDES_UNTIL | TAKES_IGNORE_CASE },
	{ "diff_revisions", OMITS_NEXT_OFFSET | SAYS_CUT },
	{ "search_patches", SAYS_MORE | SAYS_INCOMPLETE | INCLUDES_UNTIL },
	{ "get_patch", OMITS_NEXT_OFFSET | SAYS_CUT },
	{ "compare_patches", OMITS_NEXT_OFFSET | SAYS_CUT },
	{ "review_patch", OMITS_NEXT_OFFSET },
};

gboolean
has_old_way(const ToolCall *call, OldWay way)
{
	for (gsize i = 0; i < G_N_ELEMENTS(table); i++)
		if (g_str_equal(table[i].tool, call->tool->name))
			return (table[i].ways & way) != 0;
	return FALSE;
}

gboolean
call_ignores_case(const ToolCall *call)
{
	return !tool_arg_bool(call, "case_sensitive") ||
	       (has_old_way(call, TAKES_IGNORE_CASE) &&
		tool_arg_bool(call, "ignore_case"));
}

void
put_complete(const ToolCall *call, json_t *result, gboolean complete)
{
	json_put_bool(result, "complete", complete);
	if (has_old_way(call, SAYS_INCOMPLETE))
		json_put_bool(result, "incomplete", !complete);
}
