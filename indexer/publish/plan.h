/*
 * indexer/publish/plan.h - what is to be published, and what must not be
 */
#pragma once

#include "indexer/publish/channel.h"

/*
 * Adds the publications that the policies ask for, of the reviews that ended in
 * the last week. A review belongs to the first of its lists that has a policy.
 */
gboolean publications_plan(Db *db, const GPtrArray *policies, GError **error);

/* Reads its review and its posting as they stand now. */
gboolean publication_load(Publication *item, gint64 review_id, GError **error);
void publication_clear(Publication *item);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Publication, publication_clear)

/* Why it must not be sent, or NULL. */
const char *publication_objection(const Publication *item);
