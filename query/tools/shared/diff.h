/*
 * query/tools/shared/diff.h - changed files and their diffs, in results
 */
#pragma once

#include "query/code/unified.h"
#include "query/tools/shared/commit.h"

#define CONTEXT_PARAM                                                          \
	{                                                                      \
		.name = "context", .type = PARAM_INT, .letter = 'U',           \
		.max = 1000, .fallback = 3,                                    \
		.help = "How many unchanged lines to show around each change." \
	}

#define FILES_PER_PAGE 5000

#define FILES_FIELDS                                                                     \
	"files:[{path:str old_path?:str status:str added:int removed:int binary?:bool}]" \
	" added:int removed:int "

/* Adds FILES_FIELDS: "count" files from "first" on, and the totals of all. */
void changes_put(json_t *result, const GArray *changes, guint64 first,
		 guint64 count);

/* As git's --numstat. */
void changes_print(Printer *out, const json_t *result);

/*
 * Adds the call's page of the "diff" of the changes that the filter chooses,
 * with the call's "context".
 */
gboolean diff_put(ToolCall *call, Store *store, const GArray *changes,
		  const PathFilter *filter, json_t *result, GError **error);

/* Adds the call's page of any diff, as "key". */
gboolean text_put_page(json_t *result, const char *key, const ToolCall *call,
		       Span text, GError **error);

void print_diff(Printer *out, const json_t *diff);
