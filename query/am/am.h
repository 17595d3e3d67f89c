/*
 * query/am/am.h - a posted series, as commits for git am
 *
 * docs/applying.md gives the rules.
 */
#pragma once

#include "common/db/ids.h"
#include "query/am/commit.h"
#include "query/am/version.h"

typedef struct {
	AmChoice choice;
	gboolean adds_link, allows_controls;
	const char *signer; /* "Ann <ann@example.org>", to sign off; or NULL */
} AmOptions;

typedef struct {
	guint part;			/* as in AmPart */
	char *message_id, *archive_url; /* the second may be NULL */
	MailCommit mail;
	Ids *patches;	 /* that it was made of */
	GPtrArray *tags; /* the trailers that it gained from replies */
} AmCommit;

/* The AmCommits, in order. It fails while addresses are hidden. */
GPtrArray *am_commits(ToolCall *call, const AmOptions *options, GError **error);
