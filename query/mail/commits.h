/*
 * query/mail/commits.h - what the mail adds to answers about code
 *
 * With no mail loaded these all succeed, and add only what trailers say.
 */
#pragma once

#include "query/links/discussion.h"
#include "query/match/matcher.h"

#define COMMIT_MAIL_FIELDS                                                     \
	"threads:[{" LINK_FIELDS                                               \
	" message_id:str thread_id?:int"                                       \
	" root_message_id?:str subject?:str}]"                                 \
	" patches:[{message_id:str thread_id:int date:str author:str"          \
	" filename:str version?:str method:str score:num rank:int}]"           \
	" committed_patch?:{message_id:str thread_id:int date:str author:str"  \
	" filename:str version?:str share:num} "

/* Adds those fields to the answer about one commit, which has its "sha". */
gboolean mail_put_commit(json_t *result, ToolCall *call, Store *store,
			 CommitId commit, GError **error);
void mail_print_commit(Printer *out, const json_t *result);

#define COMMITS_MAIL_FIELDS                                                    \
	"discussion?:[str] threads?:[int]"                                     \
	" links?:[{thread_id:int message_id:str " LINK_FIELDS "}] "

/* Adds those to each of an array of objects that have a "sha". */
gboolean mail_put_discussions(json_t *commits, Db *db, GError **error);

#define PROPOSED_FIELDS                                                        \
	"proposed?:{thread_id:int message_id:str date:str author:str} "

/*
 * Adds that to those of "lines", objects with a "text", that a posted patch
 * added to the file "path", under any name that renames have given it.
 */
gboolean mail_put_proposals(json_t *lines, ToolCall *call, const char *path,
			    GError **error);

/* Tells of a line's proposal, unless that of the line before is the same. */
void mail_print_proposal(Printer *out, const json_t *lines, gsize index);

/*
 * Adds "landed" to threads, objects with a "thread_id": their commits before
 * "until" that added a matching line, to one of "paths" unless that is NULL.
 */
gboolean mail_put_landed(ToolCall *call, Store *store, const Matcher *matcher,
			 GStrv paths, gint64 until, json_t *threads,
			 GError **error);
