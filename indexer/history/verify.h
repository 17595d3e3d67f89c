/*
 * indexer/history/verify.h - compares the stored files with git's
 */
#pragma once

#include "common/history/store.h"

typedef struct {
	const char *git_dir; /* NULL: the clone that the history follows */
	StoreState state;
	gboolean heads;
	guint sample; /* how many commits to draw at random */
} VerifyOptions;

/* Reports each difference, and fails if there was any. */
gboolean history_verify(Db *db, const VerifyOptions *options, GError **error);
