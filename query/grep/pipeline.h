/*
 * query/grep/pipeline.h - runs a parsed command line
 */
#pragma once

#include "query/grep/workspace.h"

/* What a line wrote. Each gets at most one byte more than "limit". */
typedef struct {
	GString *output, *errors;
	gsize limit;
} Outcome;

/*
 * Finding nothing, or missing a file, is no failure. A line that is refused
 * fails, and so does one past the budget, whose output is then worthless.
 */
gboolean pipeline_run(Workspace *workspace, const ShellLine *line,
		      Outcome *outcome, GError **error);
