/*
 * indexer/links/ownership.h - whether a patch is for this repository
 *
 * Most lists carry patches for several repositories. The question is settled in
 * two steps. evidence.c compares each patch alone with the history. Where that
 * leaves doubt, ownership.c goes by the patches that were sent with it.
 */
#pragma once

#include "common/db/ids.h"
#include "common/history/store.h"

/* The values are stored, and are added up. */
typedef enum {
	EVIDENCE_SURELY_FOREIGN = -2,
	EVIDENCE_LIKELY_FOREIGN = -1,
	EVIDENCE_NONE = 0, /* there is no history to compare with */
	EVIDENCE_LIKELY_OURS = 1,
	EVIDENCE_SURELY_OURS = 2,
} Evidence;

/* Stores the evidence of patches that have none yet. */
gboolean evidence_add(Store *store, const Ids *patches, GError **error);

/*
 * Weighs again what the commits after "read" can bear on, or all if that is 0.
 * It queues the threads of the patches whose evidence changes.
 */
gboolean evidence_follow_history(Store *store, CommitId read, GError **error);

/*
 * Sets "ours" in each Post. They must be all the posts of some threads, in the
 * order of sending, and each must have its patchset.
 */
void ownership_decide(const GPtrArray *posts);
