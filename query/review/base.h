/*
 * query/review/base.h - the commit that a series was written against
 */
#pragma once

#include "query/review/stack.h"

typedef struct {
	CommitId commit;
	const char *by; /* "given", "base_commit", "blobs" or "date" */
} Base;

/*
 * Sets *commit to the branch that the subject names, or else the main one, as
 * it was when the series was posted; or to 0 if it had not begun.
 */
gboolean base_when_posted(const Stack *stack, Store *store, CommitId *commit,
			  GError **error);

/* Sets *commit to its base-commit, or to 0 if it names none that is stored. */
gboolean base_named(const Stack *stack, Store *store, CommitId *commit,
		    GError **error);

/*
 * The Bases to try, the likeliest first: the newest commit before the post that
 * has every blob of the "index" lines; "posted"; and last whichever other
 * commit has the most of those blobs.
 */
GArray *bases_guess(const Stack *stack, Store *store, CommitId posted,
		    GError **error);
