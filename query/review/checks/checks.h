/*
 * query/review/checks/checks.h - the checks of a series that need no model
 *
 * docs/reviewing.md gives their rules.
 */
#pragma once

#include "query/review/checks/edits.h"
#include "query/review/checks/prose.h"
#include "query/review/review.h"

/*
 * The Findings, the gravest first. Call review_try_hunks() before. The names of
 * the checks that met a limit are added to "unfinished".
 */
Findings *review_check(Review *review, GPtrArray *unfinished, GError **error);

/* What the checks share. */
typedef struct {
	Review *review;
	ToolCall *call;
	Store *store;
	Findings *findings;
	Edits edits; /* of the whole series */
	Prose prose;

	/* If not, it may be for another branch or repository, or have landed.
	 */
	gboolean applies;

	/* No check may use a later commit of the base's branch, or later mail.
	 */
	Bitset *ancestors;
	gint64 until;
} Checker;

/* What it has found stands even if it then fails with ANNALS_ERROR_LIMIT. */
typedef gboolean CheckFunc(const Checker *checker, GError **error);

/* Each is in the file of its name. */
CheckFunc check_applies, check_callers, check_undoing, check_comments,
	check_companions, check_fixes, check_others;

/* For a text: COMMIT_FORMAT takes COMMIT_ARGS(commit). */
#define COMMIT_FORMAT "%.12s (\"%s\")"
#define COMMIT_ARGS(commit) (commit)->sha, (commit)->subject
