/*
 * query/review/advice.h - whom to ask about a patch, and what it may lack
 */
#pragma once

#include "common/history/tree.h"
#include "query/code/answer.h"

#define REVIEWER_FIELDS                                                               \
	"{author_id:int name:str score:num evidence:[{why:(series|files|author|list)" \
	" reviews:int message_id:str date:str subject:str}]}"

/*
 * Appends the people who answered patches like this one before "until", the
 * likeliest first. "patch" is one of its stored parts, or 0.
 */
gboolean reviewers_push(json_t *reviewers, Db *db, gint64 until,
			const GPtrArray *paths, guint32 patch, GError **error);

#define COMPANION_FIELDS "{path:str with:str together:int of:int shas:[str]}"

/* Appends the files that mostly changed with one of "paths" up to "base". */
gboolean companions_push(json_t *companions, Store *store, CommitId base,
			 const Tree *tree, const GPtrArray *paths,
			 GError **error);
