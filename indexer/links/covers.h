/*
 * indexer/links/covers.h - the cover letters of patchsets
 *
 * Most say "[PATCH 0/5]". A naked one does not, and is known only by the
 * patches that its sender posts under it at once.
 */
#pragma once

#include "indexer/links/posts.h"

/* A message that is neither a patch nor a reply, and so may be a cover. */
typedef struct {
	guint32 message, thread, author;
	gint64 sent;
	guint total; /* the m of 0/m; 0 if it is naked */
	guint32 title;
	const char *label;
	gboolean is_root;
	gboolean has_numbered_part; /* a post with n/m answers it */
	Patchset *patchset;	    /* NULL until one has taken it */
} Cover;

typedef struct Covers Covers;

/* Reads those of some threads. "read" has the posts of the same threads. */
Covers *covers_read(Posts *posts, const Ids *threads, const GPtrArray *read,
		    GError **error);
void covers_free(Covers *covers);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Covers, covers_free)

/* The one that the post answers, or NULL. */
Cover *covers_above(const Covers *covers, const Post *post);

/* Gives each cover to one patchset at most. The patchsets are in order. */
void covers_assign(Covers *covers, const GPtrArray *patchsets);
