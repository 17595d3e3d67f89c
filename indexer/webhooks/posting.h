/*
 * indexer/webhooks/posting.h - a version of a pull request, written as mail
 *
 * It is what "git format-patch --cover-letter --base" would give. The same
 * version always gets the same Message-IDs, so importing it twice does no harm.
 */
#pragma once

#include "common/json/fields.h"
#include "common/libgit2.h"

typedef struct {
	const json_t *event; /* of the kind pull_request: see event.h */
	guint version;
	git_oid head, base;
	gint64 date;
} Posting;

/* The Message-ID of its cover letter, for the caller to free. */
char *posting_cover_id(const Posting *posting);

/*
 * A new array of its messages, as strings. Fails with ANNALS_ERROR_NOT_FOUND if
 * it changes nothing, and with ANNALS_ERROR_LIMIT if it is too large.
 */
GPtrArray *posting_messages(const Posting *posting, git_repository *repo,
			    GError **error);

/* The reply to its cover letter that withdraws it. The caller frees it. */
char *posting_withdrawal(const Posting *posting);
