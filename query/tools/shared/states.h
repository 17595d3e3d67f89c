/*
 * query/tools/shared/states.h - a series and its state, in results
 */
#pragma once

#include "common/mail/states.h"
#include "query/tools/shared/mail.h"

/* clang-format off */

#define REVIEW_STATES "queued|running|complete|partial|failed|cancelled"

/* The reviewer's tasks on a version, as far as they were over before $1. */
#define SQL_TASKS_ON(version) \
	"SELECT * FROM version_reviews(" version ") WHERE coalesce(finished_at, now()) < $1"

/* Of those "tasks": the review under way, else the last one that has a result. */
#define SQL_MAIN_REVIEW \
	"SELECT * FROM tasks WHERE task = 'review'" \
	" ORDER BY state IN ('failed', 'cancelled'), id DESC LIMIT 1"

/* The id of the one whose findings stand. */
#define SQL_LAST_FINDINGS \
	"(SELECT id FROM tasks WHERE task IN ('review', 'verify')" \
	"    AND state IN ('complete', 'partial') ORDER BY finished_at DESC LIMIT 1)"

/* clang-format on */

#define STATE_FIELDS                                                           \
	"series_id:int message_id:str thread_id:int subject:str author:str"    \
	" date:str sent_at:str active_at:str version:int label?:str parts:int" \
	" changed_at:str missing_parts?:int ours:bool state:" STATE_TYPE       \
	" rests_on:{message_id?:str sha?:str set_at?:str} delegate?:str"       \
	" tags:[{tag:str name:str parts:int conditional:bool}]"                \
	" open_comments:int commits:[str] review?:{state:(" REVIEW_STATES      \
	")"                                                                    \
	" errors:int warnings:int notes:int}"

/* Appends an object with those fields for each series that has a state. */
gboolean result_push_states(json_t *array, Db *db, gint64 until,
			    const Ids *series, GError **error);

/* Says so, if mail has arrived that "annals-index link" has yet to read. */
gboolean note_unlinked_mail(ToolCall *call, GError **error);
