/*
 * query/links/discussion.h - a commit's threads, and a thread's commits
 */
#pragma once

#include "query/links/series.h"

/* How a link was found. Only a "mention" is not the commit's own discussion. */
#define LINK_FIELDS "via:str kind:(discussion|mention) method?:str score?:num"

/* Those fields, of the row "l" of code_commit_threads. */
#define SQL_LINK                                                               \
	"l.via, CASE l.via WHEN 'anchor' THEN 'mention' ELSE 'discussion' END" \
	" AS kind, l.method AS \"method?\", to_json(l.score) AS \"score?\""

/* Orders such rows, the surest way first. */
#define SQL_LINK_ORDER "array_position('{trailer,patch,bug,cve,anchor}', l.via)"

#define DISCUSSION_FIELDS                                                      \
	"{thread_id:int root_message_id:str subject:str messages:int"          \
	" message_id:str via:str method?:str score?:num}"

/* Appends one for each thread that discussed a commit before "until". */
gboolean discussions_push(json_t *threads, Db *db, gint64 until,
			  const char *sha, GError **error);
void print_discussion(Printer *out, const char *indent, const json_t *thread);

#define THREAD_COMMITS_FIELDS                                                            \
	"fate?:" FATE_TYPE                                                               \
	" commits:[{sha:str date:str branch:str subject:str message_id:str " LINK_FIELDS \
	"}] "

/* Adds those to the answer about a thread, which has its "thread_id". */
gboolean thread_put_commits(json_t *result, Db *db, gint64 until,
			    GError **error);
void print_thread_commits(Printer *out, const json_t *result);

/* As "(patch, exact)", without a line end. */
void print_link(Printer *out, const json_t *link);
