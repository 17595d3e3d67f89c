/*
 * query/code/unified.h - diffs as git prints them, one page at a time
 */
#pragma once

#include "query/code/changes.h"

#define CONTEXT_PARAM                                                          \
	{                                                                      \
		.name = "context", .type = PARAM_INT, .letter = 'U',           \
		.max = 1000, .fallback = 3,                                    \
		.help = "How many unchanged lines to show around each change." \
	}

/* Takes all the lines of a diff, and keeps those of one page. */
typedef struct {
	const ToolCall *call;
	GString *text;
	guint64 skip, lines;
	gboolean is_full; /* a line was left for the next page */
	GError *error;	  /* a line was too long for any */
} DiffPage;

/* A page begins after "skip" lines, and has at most 3,000 and about 1 MiB. */
DiffPage diff_page(const ToolCall *call, guint64 skip);
void diff_page_clear(DiffPage *page);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DiffPage, diff_page_clear)

/* The "---" and "+++" lines. */
void diff_page_add_names(DiffPage *page, const FileChange *change);

/* One "@@" hunk that covers "span", within which lie "count" hunks. */
void diff_page_add_hunk(DiffPage *page, const FileDiff *diff, const char *path,
			Hunk span, const Hunk *hunks, guint count);

/*
 * Adds "diff", "cut" and PAGE_FIELDS for the changes that the filter chooses,
 * by the call's "offset" and "context".
 */
gboolean diff_put(ToolCall *call, Store *store, const GArray *changes,
		  const PathFilter *filter, json_t *result, GError **error);

/* The whole diff of some changes, with 3 lines of context. */
GString *diff_text(const ToolCall *call, Store *store,
		   const FileChange *changes, guint count, GError **error);

/* Adds the call's page of any diff as "key", and "cut" and PAGE_FIELDS. */
gboolean text_put_page(json_t *result, const char *key, const ToolCall *call,
		       Span text, GError **error);
