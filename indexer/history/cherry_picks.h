/*
 * indexer/history/cherry_picks.h - commits that say which commit they copy
 *
 * git cherry-pick -x writes "(cherry picked from commit SHA)", Linux's stable
 * trees have "commit SHA upstream.", and people write "Backport of SHA".
 */
#pragma once

#include "common/history/store.h"

/* The SHAs that a message names as its originals, perhaps abbreviated. */
GStrv cherry_picks_parse(const char *utf8_message);

/* Reads the messages of the commits from "first" on into history_original. */
gboolean cherry_picks_store(Store *store, CommitId first, GError **error);
