/*
 * query/mail/results.h - from rows to results that tell of mail
 */
#pragma once

#include "common/db/ids.h"
#include "common/json/rows.h"
#include "query/mail/scope.h"

/* Sets offset and next_offset, which is null on the last page. */
void result_put_page(json_t *result, gint64 offset, gint64 returned,
		     gboolean has_more);

/* The member "key" of each of an array of objects. */
Ids *result_ids(const json_t *objects, const char *key);

/*
 * Runs a statement whose $1 is "until" and $2 those ids, and adds its first row
 * to the first object, and so on.
 */
gboolean result_put_each(json_t *objects, const char *key, Db *db,
			 const char *sql, gint64 until, GError **error);

#define THREAD_SUMMARY_FIELDS                                                   \
	"thread_id:int list:str subject:str root_message_id:str started_at:str" \
	" last_at:str messages:int participants:[str] archive_url:str?"

/* Appends an object with those fields for each thread, in order. */
gboolean result_push_threads(json_t *array, Db *db, const MailScope *scope,
			     const Ids *threads, GError **error);

#define MESSAGE_PARTS_FIELDS                                                   \
	"patches:[{filename:str files:[str] added:int removed:int"             \
	" next_file_offset?:int version?:str part?:int}]"                      \
	" attachments:[{filename:str content_type:str size:int is_text:bool}]" \
	" mentions:[{kind:str value:str file_id:str?}] next_item_offset?:int"

/* Of each of those lists, and of each patch's files. */
#define PARTS_PER_PAGE 500

typedef struct {
	gint64 item_offset, file_offset;
} PartsPage;

/* Adds those fields to "messages", the objects of the messages "ids". */
gboolean result_put_parts(json_t *messages, Db *db, const MailScope *scope,
			  const Ids *ids, PartsPage page, GError **error);

/* Cuts a string member at a word's end, if it is too long, and marks that. */
void result_shorten(json_t *object, const char *key, gsize max_bytes);
