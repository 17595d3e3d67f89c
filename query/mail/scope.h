/*
 * query/mail/scope.h - the part of the mail that a call is about
 *
 * With "until", an answer must be that of an archive which ends there. So every
 * statement of the mail tools has that time as $1, and counts for itself
 * rather than read today's totals.
 */
#pragma once

#include "common/cache/cache.h"
#include "query/answer/times.h"

typedef struct {
	gint64 since, until; /* the first second in it, and the first past it */
	const char *list;    /* NULL for all */
	guint64 stamp;	     /* changes whenever the stored mail does */
} MailScope;

/* What the cache holds of the mail. */
typedef enum {
	MAIL_THREAD_IDS,
	MAIL_AUTHOR_IDS,
	MAIL_SENDER_IDS,
	MAIL_FACTS,
	MAIL_WORD,
	MAIL_NAMES,
	MAIL_PATHS,
	MAIL_PATCH_SEGMENTS,
	MAIL_PATCH_PAGE,
	MAIL_PATCH_TEXT,
	MAIL_PAIR_FILTERS,
	MAIL_FATES,
} MailCacheKind;

static inline CacheKey
mail_cache_key(const MailScope *scope, MailCacheKind kind)
{
	return (CacheKey){ .scope = scope->stamp, .kind = kind };
}

/*
 * Reads those of the arguments since, until and list that the call has. Fails
 * if there is no such list, or no mail at all.
 */
gboolean mail_scope_read(MailScope *scope, ToolCall *call, GError **error);

/* By its id, or by that of a thread that was merged into it; or NOT_FOUND. */
gboolean mail_find_thread(ToolCall *call, const MailScope *scope, gint64 id,
			  guint32 *thread_id, GError **error);

/* By a Message-ID or its URL; or NOT_FOUND. "thread_id" may be NULL. */
gboolean mail_find_message(ToolCall *call, const MailScope *scope,
			   const char *message_id, guint32 *id,
			   guint32 *thread_id, GError **error);
