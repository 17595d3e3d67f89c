/*
 * query/review/review.h - a series, tried on a revision
 */
#pragma once

#include "query/code/revision.h"
#include "query/patch/apply.h"
#include "query/review/advice.h"
#include "query/review/attempts.h"
#include "query/review/breaker.h"
#include "query/review/stack.h"

/* It owns all but the call and the Message-ID. */
typedef struct {
	ToolCall *call;
	Store *store;
	gint64 until;		/* nothing later counts */
	const char *message_id; /* NULL unless it was posted */
	GPtrArray *patches;

	/* review_open() sets these. */
	Ids *stored;	  /* the ids of the patches, if they were posted */
	GPtrArray *paths; /* each file's name in the patches, and in the tree */
	Revision base;
	Tree *tree;

	/* review_add_prerequisites() sets these. */
	Stack stack;
	guint prerequisites; /* how many of their patches the base lacks */
	GPtrArray *applied; /* those, and the series' own for this repository */
	GPtrArray *tracks;  /* of the prerequisites and all of the series */

	/* review_try_hunks() sets these. */
	GArray *trials; /* a HunkTrial for each step, in the series' order */
	GPtrArray *breakers;
	Revision main;	   /* the main branch, as it was at "until" */
	Tree *main_tree;   /* NULL if that is the base, or no hunk fails */
	Bitset *ancestors; /* of the base, if there is a main_tree */

	GArray *companions; /* see review_companions() */
} Review;

/* "version" is NULL for the main branch. A branch is as it was at "until". */
gboolean review_open(Review *review, const char *version, GError **error);
void review_clear(Review *review);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Review, review_clear)

/* prerequisites.c: a step of review_open(). */
gboolean review_add_prerequisites(Review *review, GError **error);

/* Whether a step of its tracks is the series' own, and no prerequisite's. */
static inline gboolean
review_owns_step(const Review *review, const Step *step)
{
	return step->part >= review->prerequisites;
}

/* Whether a part, from 0, is for another repository that shares the list. */
static inline gboolean
review_part_is_foreign(const Review *review, guint part)
{
	return !g_ptr_array_find(review->applied, review->patches->pdata[part],
				 NULL);
}

/* Whether some work only met a limit, and left the transaction usable. */
gboolean review_can_go_on(const ToolCall *call, const GError *failure);

/* Lends the Companions of its files, which are found at the first call. */
const GArray *review_companions(Review *review, GError **error);

typedef struct {
	const char *name;
	CommitId head;
	guint failing_hunks;
	GPtrArray *failing_files;
} BranchTrial;

/*
 * A BranchTrial for each release branch, the newest first; if none has a
 * version, for all but the main one.
 */
GArray *review_try_branches(const Review *review, GError **error);

#define MAX_HUNK_ORIGINS 3

/* A step of a track, with how it fared. */
typedef struct {
	const Step *step;
	guint part;  /* among the series' own, from 0 */
	guint index; /* in its track */
	VersionId version;
	Outcome outcome;
	Breaker *breaker;      /* if it fails */
	Breaker *main_breaker; /* if so, and there is a main_tree */

	/* review_explain_hunks() sets these. */
	gboolean has_history;
	CommitId broken_by;		    /* or 0 */
	CommitId origins[MAX_HUNK_ORIGINS]; /* that wrote its lines; then 0 */
	gboolean origins_are_on_main;
	GArray *attempts; /* of Attempt; may be NULL */
} HunkTrial;

/* hunks.c */
gboolean review_try_hunks(Review *review, GError **error);

static inline HunkTrial *
review_trial(const Review *review, guint index)
{
	return &g_array_index(review->trials, HunkTrial, index);
}

/* Whether it does not apply, though it is meant for this repository. */
static inline gboolean
review_trial_fails(const Review *review, const HunkTrial *trial)
{
	return trial->outcome.status != HUNK_APPLIES &&
	       !review_part_is_foreign(review, trial->part);
}

/*
 * Looks for one's "broken_by" and "origins", for at most one part in "share" of
 * the time that is left. To run out of that is no failure.
 */
gboolean review_find_history(const Review *review, HunkTrial *trial,
			     gint64 share, GError **error);

/* Looks into the past of some of them, as far as the call's time allows. */
gboolean review_explain_hunks(const Review *review, HunkTrial *trials,
			      gint64 count, GError **error);
