/*
 * query/answer/times.h - the times that callers give
 *
 * docs/revisions.md lists the spellings. The schema's last_second_of() takes
 * the same ones, for SQL.
 */
#pragma once

#include "common/tool/tool.h"

/* The last second of the year 9999. */
#define END_OF_TIME G_GINT64_CONSTANT(253402300799)

/* clang-format off */
#define TIME_PARAM(argument, sentence) \
	{ .name = argument, .type = PARAM_TEXT, .placeholder = "DATE", \
	  .help = sentence ": 2024-06-01 (UTC), an RFC 3339 time, yesterday or 7d." }
/* clang-format on */

/* Whether it has the form of "yesterday", "7d" or "2 weeks ago". */
gboolean time_is_relative(const char *text);

/*
 * Reads such a time, or one of date_parse(). A day gives its first second, or
 * with "last_second" its last.
 */
gboolean time_parse(const char *text, gboolean last_second, gint64 *seconds,
		    GError **error);

typedef struct {
	gint64 since, until; /* the first second in it, and the first past it */
} TimeRange;

/*
 * From the arguments "since" and "until". Without them it is all time,
 * or all before the fence.
 */
gboolean time_range_read(ToolCall *call, TimeRange *range, GError **error);
