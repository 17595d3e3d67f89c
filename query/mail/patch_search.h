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

/* An array of the page's threads, the one with the newest match first. */
json_t *patch_search(PatchSearch *search, GError **error);
