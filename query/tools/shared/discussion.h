/*
 * query/tools/shared/discussion.h - links between commits and threads, in
 * results
 */
#pragma once

#include "query/tools/shared/series.h"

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

/* As "(patch, exact)", without a line end. */
void print_link(Printer *out, const json_t *link);
