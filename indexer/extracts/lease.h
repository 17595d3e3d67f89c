/*
 * indexer/extracts/lease.h - the right to extract a thread
 */
#pragma once

#include "common/tool/tool.h"

#define LEASE_TOKEN_PARAM                                                      \
	{                                                                      \
		.name = "lease_token", .type = PARAM_TEXT, .required = TRUE,   \
		.help = "From next_extraction_batch."                          \
	}
#define ID_PARAM(param, about)                                                 \
	{                                                                      \
		.name = param, .type = PARAM_INT, .required = TRUE, .min = 1,  \
		.max = G_MAXINT32, .strict = TRUE, .no_fallback = TRUE,        \
		.help = about                                                  \
	}
#define LABEL_PARAMS                                                           \
	{ .name = "session",                                                   \
	  .type = PARAM_TEXT,                                                  \
	  .help = "Who is at work: any label." },                              \
	{                                                                      \
		.name = "model", .type = PARAM_TEXT,                           \
		.help = "The model that judges; it is stored and shown."       \
	}

typedef struct {
	const char *token;
	gint64 leased_id; /* what the caller calls the thread */
	gint64 thread_id; /* what it is now, after any merge */
} Lease;

/*
 * Renews the call's lease. Fails with ANNALS_ERROR_INVALID if that has lapsed,
 * or does not hold the thread.
 */
gboolean lease_use(Lease *lease, ToolCall *call, gint64 thread_id,
		   GError **error);

/* Marks the thread as read, in the version that was leased, and gives it up. */
gboolean lease_finish(const Lease *lease, Db *db, gboolean is_skipped,
		      GError **error);

/*
 * Takes turns with other changes to extracts and to the mail, until the commit.
 */
gboolean extracts_lock(Db *db, GError **error);

#define SQL_TO_EXTRACT "t.extracted_version IS DISTINCT FROM t.content_version"
#define SQL_IS_NEW_MAIL "t.last_at > now() - interval '7 days'"
