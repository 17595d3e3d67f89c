/*
 * indexer/extracts/reading.h - a thread as its extractor sees it
 */
#pragma once

#include "common/tool/tool.h"

#define MESSAGES_FIELDS                                                                     \
	"messages:[{message_id:str author_id:int author:str sent_at:str"                    \
	" subject:str? in_reply_to:str? text:str text_truncated:bool"                       \
	" next_text_offset?:int patches:[{filename:str paths:[str] added:int removed:int}]" \
	" anchors:[{kind:str value:str}]}] next_offset:int?"

#define LEASED_THREAD_FIELDS                                                   \
	"thread_id:int subject:str root_message_id:str message_count:int"      \
	" started_at:str last_at:str previously:str"                           \
	" participants:[{author_id:int name:str messages:int}]"                \
	" existing_extracts:{features:[{id:int slug:str name:str status:str}]" \
	" decisions:[{id:int title:str outcome:str}] positions:int}"           \
	" status_signals:[{message_id:str author:str sent_at:str line:str}] " MESSAGES_FIELDS

/* Adds those fields, with the first page of messages. */
gboolean reading_put_thread(json_t *thread, Db *db, gint64 thread_id,
			    GError **error);
