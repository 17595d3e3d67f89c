/*
 * indexer/reviews/given_tags.h - the rows of the table given_tags
 *
 * Only a tag that names its own sender is kept, so that nobody can give one for
 * another. The view review_tags carries them over to later versions.
 */
#pragma once

#include "common/db/db.h"
#include "common/span.h"

typedef struct {
	guint32 id;   /* as in annals.messages */
	guint32 post; /* the patch or cover letter that it is about */
	Span sender;  /* the name */
	Span body;
	gboolean has_patch;
} Reply;

/* Stores the tags of those Replies. Their series must be up to date. */
gboolean given_tags_add(Db *db, const GArray *replies, GError **error);
