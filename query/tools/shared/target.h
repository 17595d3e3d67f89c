/*
 * query/tools/shared/target.h - lines of one file, in arguments and results
 */
#pragma once

#include "query/code/target.h"
#include "query/tools/shared/commit.h"

/* clang-format off */
#define TARGET_PARAMS \
	{ .name = "path", .type = PARAM_TEXT, .positional = TRUE, .placeholder = "PATH", \
	  .help = "The file, from the top of the tree. It may be left out if function is given." }, \
	{ .name = "start_line", .type = PARAM_INT, .letter = 's', .min = 1, .max = G_MAXINT, \
	  .help = "The first line, from 1. By default, that of the file or the function." }, \
	{ .name = "end_line", .type = PARAM_INT, .letter = 'e', .min = 1, .max = G_MAXINT, \
	  .help = "The last line." }, \
	{ .name = "function", .type = PARAM_TEXT, .letter = 'f', .placeholder = "NAME", \
	  .help = "Take the lines that define this function, macro, type or variable." }
/* clang-format on */

#define TARGET_FIELDS                                                          \
	HEAD_FIELDS                                                            \
	"path:str kind?:str start_line:int end_line:int total_lines:int "

/* A new object with TARGET_FIELDS, for its first "count" lines. */
json_t *target_answer(Store *store, const Target *target, guint32 count,
		      GError **error);

/* Tells a person how to read on, if the result is cut. */
void print_next_lines(Printer *out, const json_t *result);

/* For a result that has the lines themselves, and goes on by start_line. */
PageEndFunc target_end_early;
