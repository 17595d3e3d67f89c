/*
 * query/grep/report.h - grep's output, from the lines of its files
 *
 * A caller opens each file in turn and passes, in order, its selected lines
 * and at least those others that lie within their context.
 */
#pragma once

#include "query/grep/request.h"
#include "query/grep/stage.h"

typedef struct {
	const GrepRequest *request;
	Stage *out;
	gboolean any_selected, any_printed;
	GString *text;
	GArray *spans;

	/* Of the open file. */
	const char *name;
	gboolean show_name;
	gint64 selected, after_left;
	gsize last_printed; /* a line's number; 0 for none */
	GQueue before;
} Report;

void report_init(Report *report, const GrepRequest *request, Stage *out);
void report_clear(Report *report);

/* "name" must last until the file is closed. "several" is as for -H. */
void report_open(Report *report, const char *name, gboolean several);

/* Lines count from 1. Returns whether more of the file is wanted. */
gboolean report_line(Report *report, gsize number, Span line,
		     gboolean selected);

/* In place of the lines, unless the request shows lines. */
void report_count(Report *report, gsize selected);

void report_close(Report *report);

/* Whether no further file could change the outcome. */
gboolean report_is_done(const Report *report);
