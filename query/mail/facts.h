/*
 * query/mail/facts.h - every message's date, length, thread and author
 *
 * A total or an order may depend on a hundred thousand messages, whose rows are
 * far too wide to read for that. So these few columns are also stored packed,
 * and kept in the cache as arrays that messages.id indexes.
 */
#pragma once

#include "common/bitset.h"
#include "common/cache/cache.h"
#include "common/db/ids.h"
#include "common/mail/word_pages.h"
#include "query/mail/scope.h"

/* Of the messages before some time. */
typedef struct {
	guint64 messages, own_words, all_words;
} FactTotals;

typedef struct {
	Cached cached;
	guint32 id_limit;  /* above every id, and above 0 */
	FactTotals totals; /* of all the mail */
	MessageFacts of[]; /* in the machine's byte order */
} Facts;

/* One of the columns thread_id, author_id and sender_id. */
typedef struct {
	Cached cached;
	guint32 limit; /* above every key */
	guint32 of[];  /* as long as the facts; 0 where there is no message */
} Keys;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Facts, cached_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keys, cached_unref)

Facts *facts_load(Db *db, const MailScope *scope, GError **error);

/* "column" is MAIL_THREAD_IDS, MAIL_AUTHOR_IDS or MAIL_SENDER_IDS. */
Keys *facts_load_keys(const Facts *facts, Db *db, const MailScope *scope,
		      MailCacheKind column, GError **error);

/* Whether an id below the limit is that of a message before "until". */
static inline gboolean
facts_have(const Facts *facts, guint32 id, gint64 until)
{
	return facts->of[id].own_words && facts->of[id].sent_at < until;
}

FactTotals facts_totals(const Facts *facts, gint64 until);

/* Sets of messages, for numbers below facts->id_limit. */
Bitset *facts_in_dates(const Facts *facts, gint64 since, gint64 until);
Bitset *facts_with_key(const Facts *facts, const Keys *keys, guint32 key);
Bitset *facts_with_keys(const Facts *facts, const Keys *keys,
			const Ids *wanted);
Bitset *facts_on_list(const Facts *facts, Db *db, const char *list,
		      GError **error);

/* Those of the ids that are below "limit". */
Bitset *set_of_ids(const Ids *ids, guint32 limit);

/* Fails with ANNALS_ERROR_DAMAGED. */
gboolean fail_damaged_index(GError **error);
