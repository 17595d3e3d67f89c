/*
 * query/answer/size.h - how much text an answer holds at most
 *
 * These limits always apply. A caller sets a lower one with max_bytes: see
 * common/tool/budget.h.
 */
#pragma once

#include "query/answer/page.h"

/* A result is sent twice over, and 10 MiB ends some clients' connections. */
#define MAX_PAGE_BYTES (1 << 20)
#define MAX_LINE_BYTES (2 << 20)

/* Fails with ANNALS_ERROR_LIMIT if a line is too long to return. */
gboolean check_line_size(const ToolCall *call, const char *path, gsize size,
			 GError **error);

/*
 * Drops the items that are past MAX_PAGE_BYTES, but never the first. The page
 * then ends with the last one that is left.
 */
void answer_trim_page(const ToolCall *call, json_t *items, Page *page);

/* Where matching lines are cut. */
#define MAX_LINE_CHARS 1000

/* A new string: the line, or its start and an ellipsis. */
json_t *answer_line(const ToolCall *call, Span text, gsize max_chars);

/* Cuts a string member at a word's end, if it is too long, and marks that. */
void answer_shorten(json_t *object, const char *key, gsize max_bytes);
