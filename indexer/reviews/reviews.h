/*
 * indexer/reviews/reviews.h - what replies say of the patches that they answer
 */
#pragma once

#include "common/db/ids.h"

/* Notes that the mail of these threads has changed. Some may be gone. */
gboolean reviews_queue(Db *db, const Ids *threads, GError **error);

/*
 * Brings review_comments, given_tags and post_replies up to date, by reading
 * the threads that are queued. It needs their patchsets, but not the history.
 * It commits as it goes, so "db" must not be in a transaction.
 */
gboolean reviews_refresh(Db *db, GError **error);
