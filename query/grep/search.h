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
} Search;

/* Writes to the report. What goes wrong with one operand is only a complaint.
 */
gboolean search_trees(Search *search, GError **error);
gboolean search_history(Search *search, GError **error);

static inline void
search_complain(Search *search, const char *name, const char *problem)
{
	search->complained = TRUE;
	if (!search->request->silent)
		stage_format(search->errors, "grep: %s: %s\n", name, problem);
}
