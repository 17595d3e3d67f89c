/*
 * indexer/links/named_commits.h - what a commit's message says of the commits
 * that it names
 *
 * A fix is claimed only where the words put the fault on that commit. Whatever
 * is in doubt is a mention. Any thread may call this.
 */
#pragma once

#include "common/span.h"

typedef struct {
	Span prefix;	  /* of a SHA, in the message */
	const char *kind; /* as in commit_followups */

	/* It is a mention after all, unless some file is changed by both. */
	gboolean needs_common_file;
} NamedCommit;

/*
 * The NamedCommits of a message, in order, and as often as it names each. A
 * merge's message retells those of other commits, so only its trailers count.
 */
GArray *named_commits_find(Span message, gboolean is_merge);
