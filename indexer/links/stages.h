/*
 * indexer/links/stages.h - the steps of "annals-index link"
 *
 * They run in this order, in one transaction. The first four read only what is
 * new, and store facts that nothing later can change. The last two judge all of
 * those facts together, so the result does not depend on the order in which
 * mail and commits arrived. docs/links.md explains the method.
 */
#pragma once

#include "common/db/ids.h"
#include "common/history/store.h"
#include "common/text/dates.h"
#include "indexer/db/copy.h"
#include "indexer/links/posts.h"

#define DAYS(count) ((gint64)(count)*SECONDS_PER_DAY)

/*
 * How long before a commit its patch may have been posted, and how long after.
 */
#define POSTED_BEFORE DAYS(5 * 365)
#define POSTED_AFTER DAYS(14)

/* Two titles that are this similar count as the same. */
#define SAME_TITLE 0.8

/* A share as the tables keep it. */
static inline DbParam
thousandths(double share)
{
	return copy_int2((gint64)(CLAMP(share, 0, 1) * 1000 + 0.5));
}

/* How much of the history the last run read. */
typedef struct {
	CommitId commit;
	BlockId block;
	guint32 sync;
} HistoryMark;

/* Fingerprints the patches that lack one, and adds their ids to "added". */
gboolean patch_prints_add(Db *db, Ids *added, GError **error);

/* Fingerprints the commits that lack one and may have come from a patch. */
gboolean commit_prints_add(Store *store, HistoryMark read, GError **error);

/* Records what the new commits' messages say of earlier commits. */
gboolean followups_add(Store *store, CommitId read, GError **error);

/* Records which commits and patches overlap, where either of them is new. */
gboolean pairs_add(Store *store, CommitId read, const Ids *new_patches,
		   GError **error);

/* Ties the posts into series, and brings the tables of series up to date. */
gboolean series_tie(Db *db, Posts *posts, GError **error);

/* Chooses among the pairs, and brings patch_links up to date. */
gboolean choices_update(Store *store, const Posts *posts, GError **error);
