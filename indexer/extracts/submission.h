/*
 * indexer/extracts/submission.h - what submit_extracts was given
 *
 * Checking finds every problem and writes nothing. It adds to the items what it
 * looked up, under names that begin with "_", and saving goes by those.
 */
#pragma once

#include "common/model/embeddings.h"
#include "indexer/extracts/lease.h"

typedef struct {
	Db *db;
	Lease lease;
	json_t *features, *decisions, *positions; /* arrays; any may be NULL */
	Vectors vectors;			  /* of those, in that order */
	json_t *problems;
} Submission;

/* check.c: fails only if the database does. */
gboolean submission_check(Submission *submission, GError **error);

/* save.c: adds the tool's result fields. */
gboolean submission_save(Submission *submission, json_t *result,
			 GError **error);

/* The vector of an item of one of the three arrays, or NULL. */
static inline const char *
submission_vector(const Submission *submission, const json_t *items,
		  gsize index)
{
	if (items != submission->features)
		index += json_array_size(submission->features);
	if (items == submission->positions)
		index += json_array_size(submission->decisions);
	return vectors_at(&submission->vectors, index);
}

static inline gboolean
item_is_new(const json_t *item)
{
	return g_strcmp0(json_get_text(item, "action"), "new") == 0;
}
