/*
 * indexer/mail/store/screen.h - telling new mail from what is stored
 */
#pragma once

#include "indexer/mail/store/arrival.h"

/* Blank lines at the end of either do not count. */
gboolean raw_begins_with(GBytes *whole, GBytes *part);

/*
 * Whether "whole" is the message of which "part" is the start: a download that
 * was cut short ends anywhere. Or "part" was unescaped though it had no
 * escapes.
 */
gboolean raw_completes(GBytes *whole, GBytes *part);

/* Sets the fate of arrivals for this list, whose Message-IDs all differ. */
gboolean screen_arrivals(Db *db, GPtrArray *arrivals, const char *list,
			 GError **error);
