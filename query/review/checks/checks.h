/*
 * query/review/checks/checks.h - the checks of a series that need no model
 *
 * docs/reviewing.md gives their rules. None may use a commit that the base does
 * not reach, or mail from "until" on, unless it is about other branches.
 */
#pragma once

#include "query/review/checks/finding.h"
#include "query/review/review.h"

/*
 * The Findings, the gravest first. Call review_try_hunks() before. The names of
 * the checks that met a limit are added to "unfinished".
 */
Findings *review_check(Review *review, GPtrArray *unfinished, GError **error);

/* What it has added stands even if it then fails with ANNALS_ERROR_LIMIT. */
typedef gboolean CheckFunc(Review *review, Findings *findings, GError **error);

CheckFunc check_applies;
