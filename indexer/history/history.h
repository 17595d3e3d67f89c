/*
 * indexer/history/history.h - loading a repository's history
 *
 * Each of these takes the history writer's lock, and must be called outside a
 * transaction. A failed or killed one leaves what readers see as it was.
 */
#pragma once

#include "indexer/status.h"

typedef struct {
	const char *git_dir; /* NULL: the clone that the live history follows */
	const char *url;
	gboolean fetch;

	/*
	 * NULL: as ANNALS_MAIN_BRANCH says, or else as it was last named.
	 * Empty: the one that the repository suggests.
	 */
	const char *main_branch;

	/* Only for a build. */
	const char *const
		*paths;	     /* the folders to keep; NULL or empty for all */
	const char *profile; /* NULL to detect it */
	gboolean stage;	     /* leave the swap to history_install() */
} HistoryOptions;

gboolean history_build(Db *db, const HistoryOptions *options, GError **error);
gboolean history_install(Db *db, GError **error);

/* Fails with ANNALS_ERROR_NOT_FOUND if no history is loaded. */
gboolean history_sync(Db *db, const HistoryOptions *options, GError **error);

/* Builds and syncs do this too. */
gboolean history_regroup(Db *db, GError **error);

StatusFunc history_status;
