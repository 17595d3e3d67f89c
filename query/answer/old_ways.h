/*
 * query/answer/old_ways.h - where released tools differ from the common form
 *
 * Programs rely on these differences, so they stay. A new tool has none.
 */
#pragma once

#include "common/tool/tool.h"

typedef enum {
	OMITS_NEXT_OFFSET = 1 << 0, /* on the last page; others give null */
	SAYS_MORE = 1 << 1,	    /* "more" tells of a next page too */
	SAYS_CUT = 1 << 2,	    /* "cut" does */
	SAYS_RETURNED = 1 << 3,	    /* "returned" counts the page's items */
	SAYS_INCOMPLETE = 1 << 4,   /* beside "complete" */
	INCLUDES_UNTIL = 1 << 5,    /* others end just before it */
	TAKES_IGNORE_CASE = 1 << 6, /* beside "case_sensitive" */
} OldWay;

gboolean has_old_way(const ToolCall *call, OldWay way);

/* Whether the call asks to ignore case, in either spelling. */
gboolean call_ignores_case(const ToolCall *call);

/* Says whether a search got through all that it had to read. */
void put_complete(const ToolCall *call, json_t *result, gboolean complete);
