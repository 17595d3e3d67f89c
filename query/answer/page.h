/*
 * query/answer/page.h - one page of a tool's main list or text
 *
 * A tool that lists threads has PAGE_PARAMS("threads", 30, 500) among its
 * arguments, PAGE_FIELDS in its result, and PAGED("threads") as its paging:
 *
 *	Page page = page_of(call, found->len);
 *
 *	page_put(call, result, page);
 *	for (gint64 i = page.offset; i < page.offset + page.count; i++)
 *		...
 */
#pragma once

#include "common/tool/printer.h"

/* clang-format off */
#define OFFSET_PARAM(things) \
	{ .name = "offset", .type = PARAM_INT, .max = G_MAXINT, \
	  .help = "How many " things " to skip: the last page's next_offset." }

#define PAGE_PARAMS(things, by_default, at_most) \
	{ .name = "limit", .type = PARAM_INT, .letter = 'n', .min = 1, .max = at_most, \
	  .fallback = by_default, .help = "Most " things " to list." }, \
	OFFSET_PARAM(things)

#define PAGED(names) { .fields = names, .end_early = page_end_early }
/* clang-format on */

#define PAGE_FIELDS "offset:int next_offset:int? "

/* For the tools with OMITS_NEXT_OFFSET. */
#define OLD_PAGE_FIELDS "offset:int next_offset?:int "

typedef struct {
	gint64 offset, count;
	gboolean has_next;
} Page;

/* The call's page of so many items. Past their end it is empty. */
Page page_of(const ToolCall *call, gint64 total);

/* How many items a search must find: one more tells whether a page follows. */
gint64 page_items_needed(const ToolCall *call);

/* Adds the page's fields to a result, or replaces them. */
void page_put(const ToolCall *call, json_t *result, Page page);

PageEndFunc page_end_early;

/* Tells a person how to get the next page, if there is one. */
void print_next_page(Printer *out, const json_t *result);
