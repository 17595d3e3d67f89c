/*
 * indexer/mail/threads/series.h - the versions that only a thread can tell
 */
#pragma once

#include "common/db/ids.h"

/* Applies series_from_thread() to the patches of these threads. */
gboolean series_update(Db *db, const Ids *threads, GError **error);
