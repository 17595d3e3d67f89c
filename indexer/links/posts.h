/*
 * indexer/links/posts.h - the posted patches that a run has read so far
 *
 * A post is one posted patch. A patchset is the posts that were sent together:
 * the files of one message, or the messages from "[PATCH 1/m]" to "m/m".
 *
 * A run begins with the patchsets that have changed. Each later step loads the
 * stored posts that it needs, so a patchset may lack some of its posts.
 */
#pragma once

#include "common/db/ids.h"
#include "indexer/links/fingerprint.h"
#include "indexer/links/ownership.h"

typedef struct Post Post;
typedef struct Patchset Patchset;

struct Post {
	guint32 patch, message, thread, author;
	gint64 sent;
	const char *message_id;
	const char *parent; /* the Message-ID that it answers, or NULL */
	guint subject_part; /* G_MAXUINT if its subject has none */
	guint ord;	    /* its place in the message */
	guint32 title;	    /* title_hash() */
	guint number;	    /* it orders the parts of a patchset */
	guint total;	    /* the m of n/m, or 0 */
	const char *label;  /* the version that its sender gave, or NULL */
	gboolean is_reply, is_root, is_numbered;
	gboolean is_inline; /* in the message's text, not attached */
	Ids *paths;	    /* the hashes of its files' paths, sorted */

	/* What its subject says. Each number is a hash, or 0 for nothing. */
	guint32 subject;
	guint32 names;	  /* the "net-next" of "[PATCH net-next v2]" */
	guint32 area;	  /* the "btrfs" of "btrfs: fix a leak" */
	guint32 backport; /* the release that it is a backport to */
	gboolean subject_says_patch, is_rfc;

	Fingerprint sketch; /* empty if it was loaded without */
	Patchset *patchset;
	Evidence evidence; /* only posts_read_threads() sets it */
	gboolean ours;

	guint32 previous;  /* the same patch in an earlier patchset, or 0 */
	gint64 superseded; /* 0 if it never was */

	/* versions_load() sets these. */
	Post *first;	     /* where "previous" leads back to; maybe itself */
	Post *other_version; /* a list of them all, from "first" on */
};

struct Patchset {
	guint32 id;	  /* the patch of its first part */
	GPtrArray *posts; /* once all are loaded, in the order to apply them */
	guint parts;	  /* how many it has, loaded or not */
	guint total;	  /* the m of n/m, or 0 */
	const char *label;
	gint64 sent;
	guint32 cover, cover_title; /* 0 without a cover letter */
	guint32 cover_thread;	    /* 0 unless it is not its first part's */
	gboolean is_suggestion;	    /* a diff in a review, and no version */
	GArray *aliases;	    /* of gint64: see aliases.c */

	/*
	 * A partial reroll has the id of the version that it is filled from.
	 * For each part of the whole, "carried" has that version's patch, or 0
	 * where the next of "posts" stands. It is empty for any other patchset.
	 */
	guint32 base;
	Ids *carried;

	/*
	 * A maintainer may have named the version before it. "follows" is then
	 * an alias of that one, or 0 if they said that there is none.
	 */
	gboolean is_corrected;
	gint64 follows;

	guint32 previous; /* the id of the version before, or 0 */
	gint64 digest;	  /* patchsets_regroup() sets it */

	/* series_tie() sets these. */
	Patchset *first;
	gint64 replaced; /* when a later version replaced all of it, or 0 */
	guint version;
	guint versions; /* of the whole series, in its first patchset */
};

typedef struct {
	Db *db;
	GHashTable *by_patch, *patchsets;
	GStringChunk *texts;

	/* All count as changed, so there is nothing more to load. */
	gboolean is_complete;
} Posts;

Posts *posts_new(Db *db, gboolean is_complete);
void posts_free(Posts *posts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Posts, posts_free)

/* The order in which they were sent. No two posts are equal in it. */
int post_compare(const Post *one, const Post *other);
void posts_sort(GPtrArray *posts);

/* Whether it is a diff in the text of a reply. */
static inline gboolean
post_is_pasted(const Post *post)
{
	return post->is_reply && post->is_inline;
}

/* Also true if either names no file. */
gboolean posts_share_path(const Post *one, const Post *other);

/* All that are loaded, in that order. The caller frees the array. */
GPtrArray *posts_in_order(const Posts *posts);

/* Reads the posts of some threads, in no patchset yet, and in that order. */
GPtrArray *posts_read_threads(Posts *posts, const Ids *threads, GError **error);

typedef enum {
	WITHOUT_SKETCHES,
	WITH_SKETCHES,
} PostDetail;

/*
 * Loads stored posts as the last run left them. It passes over those that are
 * loaded, however that was, and those that are gone.
 */
gboolean posts_load(Posts *posts, const Ids *patches, PostDetail detail,
		    GError **error);

/* A patchset that "post" begins. It has no id, and no post yet. */
Patchset *patchset_new(const Post *post, guint total, const char *label);

/* Orders a new patchset's parts and takes it over. */
void posts_add_patchset(Posts *posts, Patchset *patchset);

/* Frees a patchset that was added, with its posts. */
void posts_drop_patchset(Posts *posts, Patchset *patchset);

/* Of a patchset whose posts are all loaded, the one that was sent first. */
const Post *patchset_earliest(const Patchset *patchset);

/* The first of its posts. */
static inline const Post *
patchset_head(const Patchset *patchset)
{
	return patchset->posts->pdata[0];
}

gboolean patchset_has_alias(const Patchset *patchset, gint64 alias);

/* The title of its cover letter, else of its first part. */
guint32 patchset_title(const Patchset *patchset);

/* Compares the senders' version numbers. No number means version 1. */
gboolean patchset_has_higher_label(const Patchset *later,
				   const Patchset *earlier);

/* These give NULL for what is not loaded, and for 0. */
static inline Post *
posts_find(const Posts *posts, guint32 patch)
{
	return g_hash_table_lookup(posts->by_patch, GUINT_TO_POINTER(patch));
}

static inline Patchset *
posts_find_patchset(const Posts *posts, guint32 id)
{
	return g_hash_table_lookup(posts->patchsets, GUINT_TO_POINTER(id));
}
