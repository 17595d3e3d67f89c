/*
 * query/mail/patch_search.h - matching lines in posted patches, by thread
 */
#pragma once

#include "common/db/ids.h"
#include "query/mail/scope.h"
#include "query/match/matcher.h"

typedef struct {
	ToolCall *call;
	MailScope scope;
	const Matcher *matcher;
	gboolean is_literal; /* so a line matches with its sign as without */
	const char *signs;   /* of the lines to look at; NULL for all */
	GStrv paths;	     /* as patched_files() gives them */
	const Ids *patching; /* the messages that change those */
	const char *author;  /* a part of the sender's name, or NULL */
	guint32 thread_id;   /* or 0 */
	guint offset, limit;
	guint line_offset, line_limit; /* within each thread */

	/* Results: */
	gboolean more, incomplete;
} PatchSearch;

typedef struct {
	char *path; /* may be NULL */
	char sign[2];
	char *text;
	guint32 patch;
	guint number; /* within that */
} MatchingLine;

typedef struct {
	guint32 thread_id;
	guint patches; /* that match */
	guint32 first_patch, latest_patch;
	GArray *lines; /* of MatchingLine: a page of the distinct ones */
	guint more_lines;
} MatchingThread;

/* The page's MatchingThreads, the one with the newest match first. */
GPtrArray *patch_search(PatchSearch *search, GError **error);
