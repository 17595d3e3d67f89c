/*
 * query/tools/shared/mail.h - threads, messages and posts, in arguments and
 * results
 */
#pragma once

#include "common/json/rows.h"
#include "common/tool/lists.h"
#include "query/answer/page.h"
#include "query/answer/print.h"
#include "query/mail/columns.h"
#include "query/mail/paths.h"
#include "query/mail/roster.h"

/* clang-format off */
#define MAIL_SINCE_PARAM TIME_PARAM("since", "Only mail from then on")
#define MAIL_UNTIL_PARAM TIME_PARAM("until", "Answer as if the archive ended just before")

#define MAIL_LIST_PARAM \
	{ .name = "list", .type = PARAM_TEXT, .placeholder = "NAME", \
	  .help = "Only mail posted to this list, cross-posts included." }

#define MAIL_PATHS_PARAM(sentence) \
	{ .name = "paths", .type = PARAM_TEXTS, .placeholder = "PATH", .max = MAX_PATHS, \
	  .help = sentence " these files, folders or globs." }

#define AUTHOR_PARAM(argument, sentence) \
	{ .name = argument, .type = PARAM_TEXT, .placeholder = "WHO", .takes_id = TRUE, \
	  .max_bytes = MAX_AUTHOR_BYTES, .help = sentence }

#define MODE_PARAM \
	{ .name = "mode", .type = PARAM_CHOICE, .choices = search_modes, \
	  .help = "By words, by meaning or by both. Without embeddings, hybrid is fulltext." }

/* A row for each of the patches $2, in order: POSTED_FIELDS and these columns. */
#define SQL_POSTS(columns) \
	"SELECT " SQL_POSTED ", " columns " FROM unnest($2) WITH ORDINALITY wanted(id, n)," \
	"  LATERAL (SELECT * FROM patches WHERE id = wanted.id LIMIT 1) p," \
	"  LATERAL (SELECT * FROM messages WHERE id = p.message_id LIMIT 1) m ORDER BY n"
/* clang-format on */

#define POSTED_FIELDS "message_id:str date:str author:str"

/* Columns for SQL_POSTS, which tell the patches of one series apart. */
#define SQL_PART                                                                        \
	"p.filename, coalesce((SELECT part FROM series_members WHERE patch_id = p.id)," \
	" p.ord + 1) AS part"
#define POSTED_PART_FIELDS POSTED_FIELDS " filename:str part:int"

extern const char *const search_modes[];

/* For Tool.fetch: embeds that argument, unless the mode is fulltext. */
void mode_fetch(ToolCall *call, const char *argument);

/*
 * Runs a statement whose $1 is "until" and $2 the member "key" of each object.
 * Adds its first row to the first object, and so on.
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

/* The thread_id and subject, without a line end. */
void print_thread_title(Printer *out, const json_t *thread);

/* Two lines for an object with THREAD_SUMMARY_FIELDS. */
void print_thread_summary(Printer *out, const json_t *thread);

/* Headers, text, patches and attachments. */
void print_message(Printer *out, const json_t *message);

#define PERSON_FIELDS                                                          \
	"author_id:int name:str messages:int first_seen:str last_seen:str"

/* A robot's address sends under the name of everyone whom it speaks for. */
#define NAMES_PER_PAGE 100

void put_person(json_t *object, const Person *person);
void print_person(Printer *out, const json_t *person);
