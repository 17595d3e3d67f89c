/*
 * indexer/mail/fetch/purge.h - a public-inbox mirror without some messages
 */
#pragma once

#include <glib.h>

/*
 * Repacks a fresh clone without the blobs whose Message-IDs are in the set.
 * Its commits stay as they are, so that it can still be fetched into.
 */
gboolean purge_mirror(const char *path, GHashTable *forgotten, GError **error);
