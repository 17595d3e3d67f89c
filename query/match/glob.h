/*
 * query/match/glob.h - ripgrep's globs, matched against paths
 *
 * "*", "?" and "[a-z]" stay within a name, "**" as a whole name crosses
 * folders, and "{a,b}" is either. A glob without a slash matches a name at any
 * depth; one that ends in a slash matches only folders. What matches a folder
 * matches all that is in it. Paths are relative, with no slash at either end.
 * Any number of threads may share a GlobSet.
 */
#pragma once

#include <glib.h>

typedef struct GlobSet GlobSet;

/*
 * "globs" ends with NULL. ANNALS_ERROR_INVALID names a broken one, and
 * ANNALS_ERROR_LIMIT one whose braces make too many.
 */
GlobSet *globset_new(const char *const *globs, GError **error);
void globset_free(GlobSet *set);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GlobSet, globset_free)

/*
 * The last glob that matches a file's path decides: for it or, if the glob
 * starts with "!", against. If none does, the path is taken only when every
 * glob starts with "!", which is so of an empty set too.
 */
gboolean globset_matches(const GlobSet *set, const char *path);

/* Whether text has any of the characters that make a glob. */
gboolean glob_has_magic(const char *text);

/* The glob of just one file or folder ("" is the top), for g_free(). */
char *glob_for_path(const char *path);

/*
 * Matches a shell's wildcards against all of "text", slashes like any other
 * character. An unclosed bracket stands for itself.
 */
gboolean wildcard_matches(const char *pattern, const char *text);
