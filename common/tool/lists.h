/*
 * common/tool/lists.h - pages for a result's other lists
 *
 * A tool's "offset" pages its main list or text. Its other lists, such as the
 * files of a commit, are nearly always short, yet nothing bounds them. The tool
 * names them in its "lists" and builds them whole. They share one page number,
 * the argument "list_page".
 */
#pragma once

#include "common/tool/tool.h"

/* For lists of a few hundred bytes an item. */
#define LIST_PAGE_SIZE 500

/* Lends the list or text that the tool's "paging" names, or else NULL. */
json_t *lists_main_page(const Tool *tool, json_t *result);

/*
 * Leaves in a result the page that the call asks for, and notes any cut. Unless
 * "max_bytes" is 0, it bounds all of the result but its main page, and any
 * list may be cut for that, whether the tool names it or not.
 */
void lists_keep_page(ToolCall *call, json_t *result, gsize max_bytes);

/* Appends the lists of the next page to a result's, and takes its place. */
void lists_join(const Tool *tool, json_t *result, const json_t *page);
