/*
 * query/mail/fates.h - the threads that had a fate
 */
#pragma once

#include "common/bitset.h"
#include "query/mail/scope.h"

/*
 * Those that had it just before the scope's end, as a set of ids below "limit".
 */
Bitset *threads_of_fate(Db *db, const MailScope *scope, const char *fate,
			guint32 limit, GError **error);
