/*
 * indexer/reviews/comments.h - the comments that a reply makes on lines of a
 * patch
 *
 * A comment belongs to the last line of a patch that is quoted above it. Lines
 * that were pasted without a ">", as from an attachment, count as quoted.
 */
#pragma once

#include "common/patch/parsed.h"

/* A patch, ready for quoted lines to be found in it. */
typedef struct Quotable Quotable;

/* Borrows the content. */
Quotable *quotable_new(guint32 id, Span content, GStrv paths);
void quotable_free(Quotable *patch);

typedef struct {
	guint32 patch;
	const char *path;
	const HunkLine *line; /* this and the path are the Quotable's */
	guint depth;	      /* as in review_comments */
	char *quote, *text;
} ReviewComment;

/*
 * The ReviewComments of a message's body on "patches", of which the earlier are
 * preferred. "sender" is the name of who wrote it. A body that has a diff of
 * its own pastes none.
 */
GArray *review_comments_find(Span body, Span sender, const GPtrArray *patches,
			     gboolean may_paste);
