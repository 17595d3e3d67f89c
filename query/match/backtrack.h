/*
 * query/match/backtrack.h - PCRE2, held to a limit and a deadline
 */
#pragma once

#include "query/match/collector.h"

/*
 * ripgrep judges what comes before a place by the last character that starts
 * within four bytes of it, so it looks through stray continuation bytes, as
 * PCRE2 cannot. These callouts pass if that character is a word's, or is not.
 */
#define CALLOUT_AFTER_WORD 203
#define CALLOUT_AFTER_OTHER 204
#define CALLOUT(number) "(?C" G_STRINGIFY(number) ")"

typedef struct Backtracker Backtracker;

/*
 * With "longest", the longest of the leftmost matches is found. On failure
 * *problem says why, for the caller to g_free().
 */
Backtracker *backtracker_new(const char *source, gboolean longest,
			     gint64 deadline, char **problem);
void backtracker_free(Backtracker *backtracker);

/* Looks in one line from "from" on. "span" may be NULL. */
Verdict backtracker_find(const Backtracker *backtracker, const char *line,
			 gsize length, gsize from, MatchSpan *span,
			 GError **error);
