/*
 * indexer/links/stages.h - the steps of "annals-index link"
 *
 * They run in this order, in one transaction. Each is told what has changed,
 * works out what else that concerns, and leaves its tables as a run over all
 * the mail and commits would. README.md follows one change through them, and
 * docs/links.md explains the method.
 */
#pragma once

#include "common/db/ids.h"
#include "common/history/store.h"
#include "common/text/dates.h"
#include "indexer/backlog.h"
#include "indexer/db/copy.h"
#include "indexer/links/posts.h"

#define DAYS(count) ((gint64)(count)*SECONDS_PER_DAY)

/*
 * How long before a commit its patch may have been posted, and how long after.
 */
#define POSTED_BEFORE DAYS(5 * 365)
#define POSTED_AFTER DAYS(14)

/* How long after a version the next may come, and one that is much changed. */
#define REVIVED_WITHIN DAYS(3 * 365)
#define REWRITTEN_WITHIN DAYS(120)

/* A diff in a reply that is this similar to its sender's patch revises that. */
#define REVISED_SIMILARITY 0.5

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
} HistoryPosition;

/* Hands the patches to "func" in rounds whose texts fit in memory. */
gboolean patches_drain(Db *db, const char *step, const Ids *patches,
		       RoundFunc *func, gpointer data, GError **error);

/* Fingerprints the threads' new patches, and lists them in "added". */
gboolean patch_fingerprints_add(Db *db, const Ids *threads, Ids *added,
				GError **error);

/*
 * Groups the posts of the threads into patchsets. A patchset may reach into
 * other threads, so those are added to "threads". It leaves in "posts" the
 * patchsets that are new or differ, and lists their patches in "changed", with
 * the patches that are gone.
 */
gboolean patchsets_regroup(Posts *posts, Ids *threads, Ids *changed,
			   GError **error);

/*
 * Brings the tables of series up to date with those, and lists in "patches" all
 * whose rows it wrote or erased.
 */
gboolean series_tie(Posts *posts, const Ids *changed, Ids *patches,
		    GError **error);

/*
 * A part of series_tie(): looks again for the previous version of each post in
 * "stale". Where that is another patch than before, or a changed one, it adds
 * the post to "unsettled".
 */
gboolean versions_find_previous(Posts *posts, const Ids *stale,
				const Ids *changed, Ids *unsettled,
				GError **error);

/*
 * After series_tie(), these add the patches' other versions to the list. The
 * second also loads them.
 */
gboolean versions_add(Db *db, Ids *patches, GError **error);
gboolean versions_load(Posts *posts, Ids *patches, GError **error);

/* Fingerprints the commits that lack one and may have come from a patch. */
gboolean commit_fingerprints_add(Store *store, HistoryPosition read,
				 GError **error);

/* Records what the new commits' messages say of earlier commits. */
gboolean followups_add(Store *store, CommitId read, GError **error);

/* Records which commits and patches overlap, where either of them is new. */
gboolean pairs_add(Store *store, CommitId read, const Ids *new_patches,
		   GError **error);

/*
 * Chooses among the pairs again, for "commits" and for all that they or
 * "patches" concern, or else for every commit. They add to "relinked" the
 * patches whose rows in patch_links they wrote or erased.
 */
gboolean choices_update(Store *store, Posts *posts, const Ids *commits,
			const Ids *patches, Ids *relinked, GError **error);
gboolean choices_update_all(Store *store, Posts *posts, Ids *relinked,
			    GError **error);

/*
 * Stores the fates of "patches" anew, and those of "threads" and of the
 * patches' own threads. Features follow, and their series are queued for
 * states_update().
 */
gboolean fates_update(Db *db, const Ids *patches, const Ids *threads,
		      GError **error);

/* Notes that the series of those patches and threads may have changed. */
gboolean states_queue(Db *db, const Ids *patches, const Ids *threads,
		      GError **error);

/*
 * Works out the states of the series that are queued. They rest on the replies,
 * so it does nothing while some wait for reviews_refresh().
 */
gboolean states_update(Db *db, GError **error);

/* The same in a transaction of its own, which follows the run's. */
gboolean states_refresh(Db *db, GError **error);

/*
 * Keeps the stored fates from naming commits that a change to the history has
 * just taken away. What that change brings waits for the next run.
 */
gboolean fates_follow_history(Db *db, gboolean is_rebuilt, GError **error);
