/*
 * indexer/links/grouping.h - the steps that make patchsets of posts
 *
 * patchsets_regroup() takes them in this order. Each sees every post of the
 * threads at hand, and no other.
 */
#pragma once

#include "indexer/links/covers.h"
#include "indexer/links/stages.h"

/* How far apart the parts of a set may be, within a thread and without one. */
#define THREADED_GAP DAYS(2)
#define UNTHREADED_GAP ((gint64)30 * 60)

/* How long after a cover letter any patch of its sender's may be a part. */
#define COVER_GAP ((gint64)2 * 60 * 60)

/*
 * Groups posts, which are in order, and gives the patchsets their covers.
 * Returns the patchsets in order, in an array to free. "posts" owns them.
 */
GPtrArray *grouping_run(Posts *posts, const GPtrArray *in_order,
			Covers *covers);

/* Sets base and carried in those that are partial rerolls. */
gboolean rerolls_fill(Posts *posts, const GPtrArray *patchsets, GError **error);

/* Sets their aliases. */
gboolean aliases_read(Db *db, const GPtrArray *patchsets, GError **error);
