/*
 * indexer/mail/store/screen.h - telling new mail from what is stored
 */
#pragma once

#include "common/db/ids.h"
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
 * Adds the ids of the stored messages that these arrivals withdraw. Any mail
 * can bear a Message-ID, so the bytes must be the same too.
 */
gboolean screen_withdrawals(Db *db, const GPtrArray *withdrawals, Ids *messages,
			    GError **error);
