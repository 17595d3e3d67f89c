/*
 * indexer/extracts/extracts.h - features, decisions and positions
 *
 * docs/extracts.md describes the work.
 */
#pragma once

#include "indexer/status.h"

StatusFunc extraction_status;

typedef struct {
	guint concurrency;
	gint64 max_threads, max_tokens; /* 0 for no limit */
	gint64 window;			/* the model's, in tokens */
} ExtractOptions;

/* Has the chat model extract the waiting threads, with an agent's tools. */
gboolean extract_run(Db *db, const ExtractOptions *options, GError **error);
