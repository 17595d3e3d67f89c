/*
 * query/code/target.h - the lines of one file that a call is about
 */
#pragma once

#include "common/history/file.h"
#include "query/code/answer.h"
#include "query/code/place.h"

/* clang-format off */
#define TARGET_PARAMS \
	{ .name = "path", .type = PARAM_TEXT, .positional = TRUE, .placeholder = "PATH", \
	  .help = "The file, from the top of the tree. It may be left out if function is given." }, \
	{ .name = "start_line", .type = PARAM_INT, .letter = 's', .min = 1, .max = G_MAXINT, \
	  .help = "The first line, from 1. By default, that of the file or the function." }, \
	{ .name = "end_line", .type = PARAM_INT, .letter = 'e', .min = 1, .max = G_MAXINT, \
	  .help = "The last line." }, \
	{ .name = "function", .type = PARAM_TEXT, .letter = 'f', .placeholder = "NAME", \
	  .help = "Take the lines that define this function, macro, type or variable." }, \
	VERSION_PARAM
/* clang-format on */

#define TARGET_FIELDS                                                          \
	HEAD_FIELDS "path:str start_line:int end_line:int total_lines:int "

typedef struct {
	Place place;
	const TreeEntry *entry;
	Version *version;   /* of text */
	guint32 start, end; /* from 0; "end" is past the last */
} Target;

/* From the arguments of TARGET_PARAMS. */
gboolean target_resolve(ToolCall *call, Store *store, Target *target,
			GError **error);

/* The same, but blind to start_line and end_line. */
gboolean target_resolve_file(ToolCall *call, Store *store, Target *target,
			     GError **error);
void target_clear(Target *target);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_clear)

/*
 * Its first lines, as many as fit in 2,000 lines and "max_bytes"; at least one.
 */
Slice *target_page(const ToolCall *call, Store *store, const Target *target,
		   gsize max_bytes, GError **error);

/* A new object with TARGET_FIELDS, for its first "count" lines. */
json_t *target_answer(Store *store, const Target *target, guint32 count,
		      GError **error);

/* Tells a person how to read on, if the result is cut. */
void print_next_lines(Printer *out, const json_t *result);
