/*
 * query/code/backpatches.h - the same change, on other branches
 */
#pragma once

#include "common/history/commit.h"

/*
 * The Commits of a commit's back-patch group, itself included; newest branch
 * first.
 */
GPtrArray *backpatch_group(Store *store, CommitId commit, GError **error);
