/*
 * query/review/queue.h - the series that are in some state
 *
 * "annals-index link" stores each state with its period, so a question about
 * the past reads the same table as one about today.
 */
#pragma once

#include "common/db/ids.h"
#include "query/mail/scope.h"

/* A member that is 0 or NULL lets all series pass. */
typedef struct {
	const char *const *states;
	gboolean only_ours;
	guint32 author;
	guint32 reviewer; /* has replied to some version, or is the delegate */
	GStrv paths;	  /* as patched_paths() gives them */
	const char *subject;
	gint64 quiet_since; /* there has been no mail from then on */
} QueueFilter;

/*
 * The series_ids of one page, by the date of their newest versions, the latest
 * first. The scope's "since" is about that date.
 */
Ids *queue_find(Db *db, const MailScope *scope, const QueueFilter *filter,
		gint64 offset, gint64 limit, GError **error);

/*
 * Keeps the first "most" of those series that apply to the main branch as it
 * was at the scope's end, or the first that do not. Only the parts that still
 * wait are tried, after their prerequisites. One that needs a merge does not
 * apply.
 */
gboolean queue_keep_applying(ToolCall *call, const MailScope *scope,
			     gboolean applying, Ids *series, gint64 most,
			     GError **error);
