/*
 * query/grep/search.h - the first grep of a pipeline, which reads the store
 */
#pragma once

#include "query/code/scan.h"
#include "query/grep/report.h"
#include "query/grep/workspace.h"

typedef struct {
	const Workspace *workspace;
	const GrepRequest *request;
	Report report;
	Stage *errors;	     /* where complaints go */
	gboolean complained; /* of some operand */
} GrepSearch;

/*
 * Writes to the report. What goes wrong with one operand is only a complaint.
 */
gboolean grep_trees(GrepSearch *search, GError **error);
gboolean grep_history(GrepSearch *search, GError **error);

static inline void
grep_complain(GrepSearch *search, const char *name, const char *problem)
{
	search->complained = TRUE;
	if (!search->request->silent)
		stage_format(search->errors, "grep: %s: %s\n", name, problem);
}
