/*
 * common/libgit2.h - libgit2, set up for reading much and quickly
 */
#pragma once

#include <git2.h>
#include <glib.h>
#include <jansson.h>

/* Call before any other use of the library. Only the first call costs. */
void libgit2_start(void);

/* Why this thread's last call failed. */
const char *libgit2_reason(void);

/*
 * Starts the library, and opens a repository with git_repository_open_flag_t.
 * It refuses, by name, an extension that would make it read wrongly. The error
 * gives only the reason, for the caller to say what failed.
 */
git_repository *libgit2_open(const char *dir, guint flags, GError **error);

/* A value of git's configuration, for the caller to free; NULL if unset. */
char *libgit2_setting(git_repository *repository, const char *name);
gboolean libgit2_flag(git_repository *repository, const char *name,
		      gboolean fallback);

/*
 * A new array of SHAs: HEAD and its first parents, as far back as a work tree
 * may be ahead of the index.
 */
json_t *libgit2_recent_commits(git_repository *repository);

/* For a GHashTable whose keys are git_oids, or the 20 bytes of one. */
guint oid_hash(gconstpointer id);
gboolean oid_equal(gconstpointer a, gconstpointer b);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_blob, git_blob_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, git_config_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb, git_odb_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb_object, git_odb_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference_iterator,
			      git_reference_iterator_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_remote, git_remote_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_repository, git_repository_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_revwalk, git_revwalk_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, git_tree_free)
