/*
 * indexer/links/posts.h - every posted patch, and the postings that they form
 *
 * A posting is the patches that were sent together: the files of one message,
 * or the messages of one "[PATCH n/m]" set.
 */
#pragma once

#include "indexer/links/print.h"

typedef struct Post Post;
typedef struct Posting Posting;

struct Post {
	guint32 patch, message, thread, author;
	gint64 sent;
	guint32 title; /* title_hash() */
	guint number;  /* the n of n/m, else its place in the message */
	gboolean is_reply;
	Print sketch;
	Posting *posting;

	/* series_tie() sets these. */
	Post *previous;	   /* the same patch in an earlier posting */
	Post *first;	   /* where those lead back to; maybe itself */
	Post *next_kin;	   /* from "first" through all that lead back to it */
	gint64 superseded; /* 0 if it never was */
};

struct Posting {
	GPtrArray *posts; /* in the order to apply them */
	guint total;	  /* the m of n/m, or 0 */
	const char *label;
	gint64 sent;
	guint32 thread, author;
	guint32 cover, cover_title; /* 0 without a cover letter */

	/* series_tie() sets these. */
	Posting *previous, *first;
	guint version;
	guint versions; /* of the whole series, in its first posting */
};

typedef struct {
	Post *all; /* by date */
	guint count;
	GPtrArray *postings; /* by date */
	GHashTable *by_patch;
	GStringChunk *labels;
} Posts;

Posts *posts_load(Db *db, GError **error);
void posts_free(Posts *posts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Posts, posts_free)

static inline Post *
posts_find(const Posts *posts, guint32 patch)
{
	return g_hash_table_lookup(posts->by_patch, GUINT_TO_POINTER(patch));
}
