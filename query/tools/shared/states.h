/*
 * query/tools/shared/states.h - a series and its state, in results
 */
#pragma once

#include "common/mail/states.h"
#include "query/tools/shared/mail.h"

#define STATE_FIELDS                                                           \
	"series_id:int message_id:str thread_id:int subject:str author:str"    \
	" date:str sent_at:str active_at:str version:int label?:str parts:int" \
	" changed_at:str missing_parts?:int ours:bool state:" STATE_TYPE       \
	" rests_on:{message_id?:str sha?:str set_at?:str} delegate?:str"       \
	" tags:[{tag:str name:str parts:int conditional:bool}]"                \
	" open_comments:int commits:[str]"

/* Appends an object with those fields for each series that has a state. */
gboolean result_push_states(json_t *array, Db *db, gint64 until,
			    const Ids *series, GError **error);

/* Says so, if mail has arrived that "annals-index link" has yet to read. */
gboolean note_unlinked_mail(ToolCall *call, GError **error);
