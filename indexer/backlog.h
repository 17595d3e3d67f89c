/*
 * indexer/backlog.h - working through the rows that wait for one step
 *
 * A backlog is what a statement finds still to be done, such as the messages
 * without an embedding. Only the holder of a writer's lock works on it, so it
 * needs no leases or attempts: what a killed run leaves, the next one finds.
 * Work that may fail on its own, or that runs share, belongs in the job table:
 * see indexer/sources/worker.h.
 */
#pragma once

#include "common/db/ids.h"

typedef struct {
	const char *step; /* for progress_start() */
	const Ids *ids;

	/* A round ends at this many ids, or once their sizes reach max_size. */
	guint max_ids;
	const Ids *sizes; /* one for each id; or NULL */
	gint64 max_size;
} Backlog;

typedef gboolean RoundFunc(Db *db, const Ids *round, gpointer data,
			   GError **error);

/* Hands the ids to "func" in order, a round at a time, until one fails. */
gboolean backlog_drain(Db *db, const Backlog *backlog, RoundFunc *func,
		       gpointer data, GError **error);
