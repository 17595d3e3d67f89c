/*
 * indexer/git/packs.h - rewriting a repository's pack files
 *
 * A pack goes by the path of its index. An old pack is removed only once the
 * new one is safely on disk, so readers and a killed run miss nothing.
 */
#pragma once

#include "common/libgit2.h"

/* The paths of a repository's own packs. */
GPtrArray *packs_list(git_repository *repo);

/* Appends the git_oid of each object in a pack. */
gboolean pack_list_objects(const char *pack, GArray *ids, GError **error);

/* Puts one pack of the objects "ids" in the place of "packs". */
gboolean packs_replace(git_repository *repo, const GPtrArray *packs,
		       const GArray *ids, GError **error);

/*
 * libgit2 leaves a pack for each fetch, and never repacks. This merges the
 * small ones once there are many. It keeps every object, reachable or not, and
 * leaves alone the packs that git has marked or indexed, and a repository whose
 * objects are precious. A failure is only reported.
 */
void packs_merge(const char *dir);
