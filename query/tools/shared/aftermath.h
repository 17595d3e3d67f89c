/*
 * query/tools/shared/aftermath.h - what happened to a commit afterwards
 */
#pragma once

#include "query/tools/shared/commit.h"

#define FOLLOWUP_FIELDS                                                             \
	"reverted_by:[" COMMIT_FIELDS                                               \
	"]"                                                                         \
	" fixed_by:[{sha:str date:str branch:str subject:str via:(trailer|prose)}]" \
	" mentioned_by:[" COMMIT_FIELDS                                             \
	"]"                                                                         \
	" cited_in:[{thread_id:int message_id:str date:str subject:str}]"

/* Adds those fields, each oldest first. */
gboolean aftermath_put_followups(json_t *object, Db *db, const char *sha,
				 GError **error);

#define AFTERMATH_FIELDS                                                       \
	"aftermath:{" FOLLOWUP_FIELDS                                          \
	" lines_added:int lines_alive?:int alive_at?:str} "

/* Adds that to the answer about a commit. */
gboolean aftermath_put(json_t *result, ToolCall *call, Store *store,
		       CommitId commit, const GArray *changes, GError **error);

/* Prints an object that has FOLLOWUP_FIELDS, and perhaps the rest. */
void print_aftermath(Printer *out, const json_t *aftermath);
