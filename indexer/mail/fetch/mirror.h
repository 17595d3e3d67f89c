/*
 * indexer/mail/fetch/mirror.h - the cache's clones of public-inbox repositories
 *
 * A forgotten message's blob is erased. Its commit stays, so that the clone can
 * still be fetched into. Callers hold the mail's writer lock, and "forgotten"
 * is a set of Message-IDs.
 */
#pragma once

#include <glib.h>

/* Erases those messages, wherever in the clone they are. */
gboolean mirror_forget(const char *path, GHashTable *forgotten, GError **error);

/* After a fetch: erases those that it brought, and merges small packs. */
gboolean mirror_tidy(const char *path, GHashTable *forgotten, GError **error);

/* Whether any message was erased from it. This needs no lock. */
gboolean mirror_has_forgotten(const char *path);
