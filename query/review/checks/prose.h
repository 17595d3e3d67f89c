/*
 * query/review/checks/prose.h - what a series says in words
 */
#pragma once

#include "common/history/commit.h"
#include "query/patch/patch.h"

/* "Al" is in "Also". */
#define MIN_PERSON_BYTES 6

typedef struct {
	GPtrArray *logs; /* each part's commit message; it may be empty */

	/* Its sender's name, and its cover letter or else its first part. */
	char *cover;
} Prose;

gboolean prose_load(Prose *prose, Db *db, const GPtrArray *patches,
		    GError **error);
void prose_clear(Prose *prose);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Prose, prose_clear)

gboolean prose_has(const Prose *prose, const char *text);

/* The same for a person's name, unless it is short enough to be any word. */
gboolean prose_has_name(const Prose *prose, const char *name);

/* Whether the two have a From or a Signed-off-by line in common. */
gboolean prose_shares_signer(const Prose *one, const Prose *other);

/*
 * Whether it has a commit's SHA, subject or author. An author who signs the
 * series is taken to remember the commit.
 */
gboolean prose_names(const Prose *prose, const Commit *commit);
