/*
 * query/code/answer.h - the arguments and result fields that code tools share
 */
#pragma once

#include "common/history/commit.h"
#include "common/span.h"
#include "common/tool/lists.h"
#include "common/tool/printer.h"
#include "query/code/revision.h"

#define HEAD_FIELDS "repo:str version?:str ref:str sha:str "
#define COMMIT_FIELDS "{sha:str date:str branch:str subject:str}"
#define COMMIT_BY_FIELDS "sha:str date:str branch:str subject:str author:str"
#define PAGE_FIELDS "offset:int next_offset?:int "

#define VERSION_PARAM                                                                                                                                                                 \
	{                                                                                                                                                                             \
		.name = "version", .type = PARAM_TEXT, .letter = 'r',                                                                                                                 \
		.placeholder = "REV",                                                                                                                                                 \
		.help = "A branch, tag, release number or SHA, perhaps with @DATE or ~N after it. By default, the default branch, which for PostgreSQL is the newest release branch." \
	}
#define OFFSET_PARAM(things)                                                   \
	{                                                                      \
		.name = "offset", .type = PARAM_INT, .max = G_MAXINT,          \
		.help = "How many " things                                     \
			" to skip: the last page's next_offset."               \
	}

/* A result is sent twice over, and 10 MiB ends some clients' connections. */
#define MAX_PAGE_BYTES (1 << 20)
#define MAX_LINE_BYTES (2 << 20)

/* Fails with ANNALS_ERROR_LIMIT if a line is too long to return. */
gboolean check_line_size(const ToolCall *call, const char *path, gsize size,
			 GError **error);

/*
 * Ends a page of items once they are over MAX_PAGE_BYTES, and returns how many
 * are left: at least one, if there was any.
 */
gsize answer_trim_page(const ToolCall *call, json_t *items);

/* Where matching lines are cut. */
#define MAX_LINE_CHARS 1000

/* A new string: the line, or its start and an ellipsis. */
json_t *answer_line(const ToolCall *call, Span text, gsize max_chars);

/* A new object with HEAD_FIELDS. */
json_t *answer_head(Store *store, const Revision *revision, GError **error);

/* New objects, with COMMIT_FIELDS and with COMMIT_BY_FIELDS. */
json_t *answer_commit(const Commit *commit);
json_t *answer_commit_by(const Commit *commit);

/* For a search: says so if the history has files whose text is unknown. */
void note_unreadable(ToolCall *call, const Store *store);

/* Adds PAGE_FIELDS. */
void answer_page(json_t *result, gint64 offset, gint64 returned, gboolean more);

/* Tells a person how to get the next page, if there is one. */
void print_next_page(Printer *out, const json_t *result);

/* One line: a short SHA, the date, and the subject. */
void print_commit_line(Printer *out, const json_t *commit);

void print_diff(Printer *out, const json_t *diff);

static inline Span
json_span(const json_t *string)
{
	return (Span){ json_string_value(string), json_string_length(string) };
}
