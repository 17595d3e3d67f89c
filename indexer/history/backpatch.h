/*
 * indexer/history/backpatch.h - groups the commits that make one change on
 * several branches
 *
 * A group has at most one commit of each branch. So the surest evidence goes
 * first, and within each kind the commits that are nearest in time:
 *
 * 1. A message names the commit that it copies: see cherry_picks.h.
 * 2. They have the same patch id.
 * 3. They have the same subject, and are within a week or have the same author
 *    and author's date. namesakes.h says what else that takes.
 */
#pragma once

#include "common/history/store.h"

/* Sets *is_due if the groups were made by other rules than this program's. */
gboolean backpatch_check_rules(Store *store, gboolean *is_due, GError **error);

/*
 * Brings history_backpatch up to date, writing only the rows that differ. It
 * has not seen the commits from "first_new" on.
 */
gboolean backpatch_regroup(Store *store, CommitId first_new, GError **error);
