/*
 * indexer/sync/repository.h - the repository, as a source
 */
#pragma once

#include "indexer/sources/sources.h"

/* Fetches it if it has a URL, and builds its history or applies what is new. */
gboolean repository_sync(Db *db, const Source *source, GError **error);

/* Syncs a history that was built by hand, unless it ever had a source. */
gboolean repository_sync_unlisted(Db *db, GError **error);
