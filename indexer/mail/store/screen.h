/*
 * indexer/mail/store/screen.h - telling new mail from what is stored
 */
#pragma once

#include "indexer/mail/store/arrival.h"

/*
 * Whether "whole" is the message of which "part" is the start: a download that
 * was cut short ends anywhere.
 */
gboolean raw_completes(GBytes *whole, GBytes *part);

/* Sets the fate of arrivals for this list, whose Message-IDs all differ. */
gboolean screen_arrivals(Db *db, GPtrArray *arrivals, const char *list,
			 GError **error);

/*
 * Sets the fate of withdrawals. Any mail can bear a Message-ID, so the bytes of
 * the stored message must be the same too.
 */
gboolean screen_withdrawals(Db *db, GPtrArray *withdrawals, GError **error);
