/*
 * query/tools/search/search.h - the parts of the search tool
 */
#pragma once

#include "query/answer/size.h"
#include "query/code/filter.h"
#include "query/code/scan.h"
#include "query/tools/search/patterns.h"
#include "query/tools/shared/commit.h"

typedef struct {
	ToolCall *call;
	Store *store;
	Patterns patterns;
	Matcher *matcher;
	Scanner *scanner;
	PathFilter *filter;
	Place place;

	/* What the parts below find. They also add their list to "result". */
	json_t *result;
	guint64 total_lines, total_files;
	Page page; /* of that list */
} Search;

static inline gboolean
search_arg_is(const Search *search, const char *name, const char *choice)
{
	return g_str_equal(tool_arg_text(search->call, name), choice);
}

/* tree.c: in search->place. */
gboolean search_tree(Search *search, GError **error);

/* past.c: in the range of the "history" argument. */
gboolean search_past(Search *search, GError **error);

/* print.c */
void search_print(Printer *out, const json_t *args, const json_t *result);
