/*
 * indexer/git/repo.h - opening and fetching git repositories
 */
#pragma once

#include "common/libgit2.h"

/*
 * Opens a bare repository, a .git or a work tree, and never looks in the
 * folders above. One thread at a time may use the result.
 */
git_repository *repo_open(const char *dir, GError **error);

/*
 * Makes the branches and tags of the bare repository "dir", which is created
 * if absent, those of "url": new, moved and deleted ones. In a work tree it
 * updates origin's remote-tracking branches instead. A NULL url is origin's.
 * A URL that is wrong or refuses the login is ANNALS_ERROR_INVALID. A pack that
 * does not fit the objects that are here is ANNALS_ERROR_DAMAGED.
 */
gboolean repo_fetch(const char *dir, const char *url, GError **error);

/* The same for only these refspecs, a list that ends with NULL. */
gboolean repo_fetch_refs(const char *dir, const char *url,
			 const char *const *specs, GError **error);

/* The URL without any user name and password, for the caller to g_free(). */
char *repo_public_url(const char *url);
