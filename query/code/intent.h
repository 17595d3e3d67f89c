/*
 * query/code/intent.h - what a commit's message says that it is for
 */
#pragma once

#include "common/history/commit.h"

typedef enum {
	INTENT_UNKNOWN,
	INTENT_FIX,	/* of behaviour, rather than of a name or a warning */
	INTENT_WORDING, /* typos and grammar */
	INTENT_CORRECTION, /* the same, but marked or back-patched as a fix */
	INTENT_RENAME,
	INTENT_CLEANUP, /* anything else that should leave behaviour alone */
	INTENT_UPDATE,	/* to a newer release of something, perhaps */
} Intent;

Intent intent_of_subject(const char *subject);
gboolean subject_says_revert(const char *subject);

/* This reads the rest of the message too. */
gboolean intent_of_commit(Store *store, const Commit *commit, Intent *intent,
			  GError **error);
