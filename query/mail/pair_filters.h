/*
 * query/mail/pair_filters.h - the filters of common/mail/word_pairs.h, in
 * memory
 *
 * A rare phrase of common words has to be ruled out for most of the mail. In
 * the database that costs a row for each message, and here a few bits.
 */
#pragma once

#include "common/bitset.h"
#include "query/mail/scope.h"

/* Has a server read the filters ahead. Returns at once. */
void pair_filters_warm(const Db *db, const MailScope *scope, guint32 id_limit);

/*
 * Removes the messages whose filter is in the cache, and lacks one of the bits.
 */
void pair_filters_screen(const MailScope *scope, const gint64 *probes,
			 guint count, Bitset *messages, guint32 id_limit);
