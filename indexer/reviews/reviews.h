/*
 * indexer/reviews/reviews.h - what replies say of the patches that they answer
 */
#pragma once

#include "common/db/db.h"

/*
 * Brings review_comments and review_tags up to date, by reading the threads
 * that changed since the last call. It needs neither the history nor the links.
 * It commits as it goes, so "db" must not be in a transaction.
 */
gboolean reviews_refresh(Db *db, GError **error);
