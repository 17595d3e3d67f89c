/*
 * indexer/history/measure.h - what git show says of a change
 */
#pragma once

#include "indexer/history/blob.h"
#include "indexer/history/update.h"

/*
 * Fills in change->measure. "blamed" holds the hunks from the old side to the
 * new that the store has recorded, or is NULL if it has recorded others.
 */
gboolean measure_change(Change *change, BlobCache *blobs, const GArray *blamed,
			GError **error);
