/*
 * common/history/fence.h - the history as it stood at reader_fence()
 *
 * A branch is wound back along its first parents. What no ref reaches then is
 * treated like the commits that a force-push leaves behind: it is stored, and
 * no answer has it.
 *
 * schema/fence.sql hides the same commits from statements. It goes by their
 * dates, against the setting annals.until, and takes the exceptions from
 * annals.branches_then. That is a JSON object: for the id of each earlier
 * commit whose branch was another than today, that branch, or "" if none had it
 * yet. It is null if there was no history.
 */
#pragma once

#include "common/history/refs.h"

/*
 * Makes today's refs into those of that time, in place, and gives them the
 * exceptions. If the main branch had not begun, none is left.
 */
void fence_cut_refs(Refs *refs, const Graph *graph);

/* Mends what a store's row says of today. It fails if nothing is left. */
gboolean fence_open_store(Store *store, GError **error);

/* Sets annals.branches_then for the transaction. */
gboolean fence_begin(Db *db, GError **error);
