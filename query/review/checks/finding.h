/*
 * query/review/checks/finding.h - what a check has to say about a series
 */
#pragma once

#include "common/history/ids.h"

typedef enum {
	SEVERITY_ERROR, /* it is certain that the series is wrong as it stands
			 */
	SEVERITY_WARNING,
	SEVERITY_NOTE,
} Severity;

extern const char *const severity_names[];

/* A line of a file, from 1. The path may be NULL, and the line 0. */
typedef struct {
	const char *path;
	guint line;
} FileLine;

/* A commit, a message, or a line; the other members are 0. */
typedef struct {
	CommitId commit;
	char *message_id;
	char *path;
	guint line;
} Evidence;

typedef struct {
	const char *kind;
	Severity severity;
	char *path;
	guint line;
	char *text;
	GArray *evidence;
} Finding;

/* An array that owns its Findings. */
typedef GPtrArray Findings;

Findings *findings_new(void);

/* Lends the new Finding. "kind" must be static; the rest is copied. */
Finding *findings_add(Findings *findings, const char *kind, Severity severity,
		      FileLine place, const char *format, ...)
	G_GNUC_PRINTF(5, 6);

/* These add Evidence. A commit of 0 or a message of NULL adds none. */
void finding_cite_commit(Finding *finding, CommitId commit);
void finding_cite_message(Finding *finding, const char *message_id);
void finding_cite_line(Finding *finding, FileLine place);
