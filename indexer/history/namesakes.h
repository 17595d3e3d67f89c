/*
 * indexer/history/namesakes.h - whether commits of one subject make one change
 *
 * They must be one person's, and then it depends on the subject. "Reject empty
 * keys" says much. "Fix typo" is a stock subject, which unrelated commits have.
 *
 *				A telling subject	A stock subject
 *	Committed together	is enough		and a file in common
 *	The same author's date	is enough		-
 *	A file in common	is enough		-
 *	The same changed lines	are enough		are enough
 *
 * "Together" is by one committer within an hour.
 */
#pragma once

#include "common/bitset.h"
#include "common/history/store.h"

typedef struct {
	CommitId older, newer;
} CommitPair;

/* Whether it has only such words as "fix", "typo", "update" and numbers. */
gboolean subject_is_stock(const char *utf8_subject);

/*
 * Keeps those of an array of CommitPair that do. "repeated" has the commits
 * whose subject some branch has twice, which makes it a stock one too.
 */
gboolean namesakes_keep_copies(Store *store, GArray *pairs,
			       const Bitset *repeated, GError **error);
