/*
 * query/tools/shared/unfixed.h - the fixes that branches lack, in results
 */
#pragma once

#include "query/tools/shared/commit.h"

#define UNFIXED_FIELDS                                                         \
	" unfixed_branches:[{branch:str faulty:str fix:str subject:str"        \
	" via:(trailer|prose)}] "

/* Adds that, for the fixes that some commits are or have. */
gboolean unfixed_put(json_t *result, ToolCall *call, Store *store,
		     const CommitId *commits, guint count, GError **error);

/* "(read from prose)" after a space, if that is so of an item of the list. */
const char *unfixed_remark(const json_t *unfixed);
