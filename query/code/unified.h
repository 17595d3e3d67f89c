/*
 * query/code/unified.h - diffs as git prints them, one page at a time
 */
#pragma once

#include "query/code/changes.h"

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

/* The changes that the filter, which may be NULL, chooses. */
gboolean diff_page_add_changes(DiffPage *page, Store *store,
			       const GArray *changes, const PathFilter *filter,
			       guint32 context, GError **error);

/* A diff that is text already. */
void diff_page_add_text(DiffPage *page, Span text);

/* The whole diff of some changes, with 3 lines of context. */
GString *diff_text(const ToolCall *call, Store *store,
		   const FileChange *changes, guint count, GError **error);
