/*
 * common/tool/lists.h - pages for a result's other lists
 *
 * A tool's "offset" pages its main list or text. Its other lists, such as the
 * files of a commit, are nearly always short, yet nothing bounds them. The tool
 * names them in its "lists" and builds them whole. They share one page number.
 */
#pragma once

#include "common/tool/tool.h"

/* A tool with "lists" declares this argument and these fields. */
#define LIST_PAGE_PARAM                                                                        \
	{                                                                                      \
		.name = "list_page", .type = PARAM_INT, .min = 1,                              \
		.max = G_MAXINT,                                                               \
		.help = "To go on with lists that were cut: the last result's next_list_page." \
	}
#define LIST_PAGE_FIELDS " next_list_page?:int list_totals?:{*:int} "

/* For lists of a few hundred bytes an item. */
#define LIST_PAGE_SIZE 500

/* Leaves in a result the page that the call asks for, and notes any cut. */
void lists_keep_page(ToolCall *call, json_t *result);

/* Appends the lists of the next page to a result's, and takes its place. */
void lists_join(const Tool *tool, json_t *result, const json_t *page);
