/*
 * indexer/mail/fetch/cache.h - what was downloaded, kept under the data folder
 *
 * downloads/LIST holds an mbox for each month or thread, compressed with zstd,
 * and public-inbox's repositories. "mail import" can load that folder again.
 * Callers hold the mail's writer lock. "forgotten" is a set of Message-IDs.
 */
#pragma once

#include "common/span.h"

/* The path of a list's file or repository, for the caller to free. */
char *cache_path(const char *list, const char *name);

/* Appends to "copy" what is to stand for one entry of an mbox. */
typedef gboolean EntryFilter(Span entry, GString *copy, gpointer data,
			     GError **error);

/*
 * Copies a whole mbox through a filter to a scratch file, for the caller to
 * remove. Only this needs no lock.
 */
gboolean cache_copy(const char *download, const char *path,
		    gboolean may_be_empty, EntryFilter *filter, gpointer data,
		    GError **error);

/*
 * Copies an mbox, which may be compressed, to "path" without the forgotten
 * messages. Fails, and leaves "path" as it was, unless it is a whole mbox.
 */
gboolean cache_store(const char *download, const char *path,
		     GHashTable *forgotten, gboolean may_be_empty,
		     GError **error);

/* Erases every cached copy of a message. */
gboolean cache_forget(const char *message_id, GError **error);
