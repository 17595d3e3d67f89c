/*
 * indexer/history/backpatch.h - groups the commits that make one change on
 * several branches
 *
 * A group has at most one commit of each branch. Commits with the same patch
 * id are joined first; then those with the same subject and author, within a
 * week and with a file in common. In both, the nearest in time go first.
 */
#pragma once

#include "common/history/store.h"

/* Brings history_backpatch up to date, writing only the rows that differ. */
gboolean backpatch_regroup(Store *store, GError **error);
