/*
 * query/tools/shared/commit.h - revisions and commits, in arguments and results
 */
#pragma once

#include "common/history/commit.h"
#include "common/tool/lists.h"
#include "query/answer/page.h"
#include "query/code/revision.h"

#define OVERLAY_FIELDS                                                         \
	"{message_id:str base_by:(given|base_commit|blobs|date) parts:int"     \
	" prerequisites?:int merged?:[str]}"
#define HEAD_FIELDS                                                            \
	"repo:str version?:str ref:str sha:str patch?:" OVERLAY_FIELDS " "
#define COMMIT_FIELDS "{sha:str date:str branch:str subject:str}"
#define COMMIT_BY_FIELDS "sha:str date:str branch:str subject:str author:str"

/* clang-format off */
#define COMMIT_VERSION_PARAM(or_else) \
	{ .name = "version", .type = PARAM_TEXT, .letter = 'r', .placeholder = "REV", \
	  .help = "A branch, tag, release number or SHA, perhaps with @DATE or ~N after it" or_else \
		  ". By default, the default branch, which for PostgreSQL is the newest release branch." }

/* For a tool that calls store_open_with_series(). */
#define VERSION_PARAM COMMIT_VERSION_PARAM("; or a posted series, as [REV+]patch:MESSAGE-ID")
/* clang-format on */

/* The live history, for a tool that takes a posted series as a revision. */
Store *store_open_with_series(ToolCall *call, GError **error);

/* Adds OVERLAY_FIELDS under "key", if the revision is such a series. */
void answer_put_overlay(json_t *result, const char *key,
			const Revision *revision);

/* A new object with HEAD_FIELDS. */
json_t *answer_head(Store *store, const Revision *revision, GError **error);

/* A new string. The store must have read its graph. */
json_t *answer_sha(Store *store, CommitId commit);

/* New objects, with COMMIT_FIELDS and with COMMIT_BY_FIELDS. */
json_t *answer_commit(const Commit *commit);
json_t *answer_commit_by(const Commit *commit);

#define REFS_FIELDS "branches?:[str] releases?:{first:str last:str count:int}"

/* Adds those, for a set of refs by index. */
void answer_put_refs(json_t *item, const Refs *refs, const Bitset *set);

/* For a search: says so if the history has files whose text is unknown. */
void note_unreadable(ToolCall *call, const Store *store);

/* One line: a short SHA, the date, and the subject. */
void print_commit_line(Printer *out, const json_t *commit);
