/*
 * indexer/links/keys.h - finding the posts that a change can concern
 *
 * A post has a few keys, and the table post_keys lists the posts of each key by
 * time. Every rule that relates a post to another, or to a commit, asks that
 * they share a key. So a run can find all that it must read again.
 */
#pragma once

#include "indexer/links/posts.h"

/* How many of the earlier posts with a key a post is compared with. */
#define LATEST_WITH_KEY 12

typedef enum {
	KEY_VERSION,  /* see post_version_keys() */
	KEY_PATCHSET, /* see patchset_key() */
	KEY_FILE,
} KeyKind;

/* Adds the hashes of a few of a diff's lines: the same for a sketch of it. */
void fingerprint_key_lines(const Fingerprint *fingerprint, Ids *hashes);

/* Adds the keys that find its other versions: those lines, title and thread. */
void post_version_keys(const Post *post, Ids *hashes);

typedef enum {
	BY_TITLE,
	BY_THREAD,
} PatchsetKey;

/*
 * The sender with the title, or with the thread. It is 0 if there is no title,
 * and for a suggestion.
 */
gint64 patchset_key(const Patchset *patchset, PatchsetKey by);

/* A Message-ID or a change-id as a key of the same kind. */
gint64 alias_key(const char *name);

/*
 * Replaces what the tables posts and post_keys say of the changed patches. At
 * that point, "posts" must hold only those.
 */
gboolean keys_replace(const Posts *posts, const Ids *changed, GError **error);

/*
 * For each key of that kind that the patches have in the table, these add the
 * posts just before or just after: at least as many as the rules look at.
 */
gboolean keys_find_earlier(const Posts *posts, const Ids *patches, KeyKind kind,
			   Ids *found, GError **error);
gboolean keys_find_later(const Posts *posts, const Ids *patches, KeyKind kind,
			 Ids *found, GError **error);

/*
 * A commit is compared with a patch that has one of its files, its title, or
 * this many of its lines as keys.
 */
#define KEY_LINES_SHARED 3

/* What to look for, to find those patches for some commits. */
typedef struct {
	GArray *sufficient, *lines; /* of gint64 */
} CommitKeys;

CommitKeys commit_keys_new(void);
void commit_keys_clear(CommitKeys *keys);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommitKeys, commit_keys_clear)

void commit_keys_add(CommitKeys *keys, const Fingerprint *commit,
		     guint32 title);

/* Adds at least those patches, if they were sent within the two times. */
gboolean commit_keys_find(const CommitKeys *keys, Db *db, gint64 from,
			  gint64 to, Ids *found, GError **error);
