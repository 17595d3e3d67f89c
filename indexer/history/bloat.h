/*
 * indexer/history/bloat.h - what syncs leave behind, and when it is too much
 *
 * A sync only appends. So it leaves small blocks where a build makes full ones,
 * and the commits that a force-push drops stay. The cure for both is to build
 * again, which needs no code of its own and so cannot change an answer.
 */
#pragma once

#include "common/db/db.h"

/* Notes the measures of a generation that has just been built. */
gboolean bloat_set_baseline(Db *db, guint32 generation, GError **error);

/* Outside a transaction: frees the rows that a sync replaced, for the next. */
gboolean bloat_vacuum(Db *db, GError **error);

/* Whether the live generation may be much larger or slower than a new one. */
gboolean bloat_check(Db *db, gboolean *is_bloated, GError **error);
