/*
 * query/code/filter.h - the files that a call's "paths" choose
 *
 * Each is a file, a folder or a glob, and the last that matches decides. None
 * at all chooses every file.
 */
#pragma once

#include "common/tool/tool.h"
#include "query/code/place.h"

typedef struct PathFilter PathFilter;

/*
 * For one tree, which it opens in "place": that of "version", unless the paths
 * name one. A path that is no glob must exist there.
 */
PathFilter *filter_for_tree(Store *store, const char *version,
			    char *const *paths, Place *place, GError **error);

/* For the files below one folder of a tree; "" is its top. */
PathFilter *filter_for_folder(const char *path);

/* For all history: such a path must be in some commit, or an open overlay. */
PathFilter *filter_for_history(Store *store, char *const *paths,
			       GError **error);

void filter_free(PathFilter *filter);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathFilter, filter_free)

/* Narrows it by ripgrep's globs. */
gboolean filter_add_globs(PathFilter *filter, char *const *include,
			  char *const *exclude, GError **error);

gboolean filter_takes_all(const PathFilter *filter);
gboolean filter_matches(const PathFilter *filter, const char *path);

/* The TreeEntry of each file that it chooses, in order. */
GPtrArray *filter_entries(const ToolCall *call, const PathFilter *filter,
			  const Tree *tree, GError **error);

/* The id of each path that it chooses, in ascending order. */
GArray *filter_path_ids(const ToolCall *call, const PathFilter *filter,
			const Paths *paths, GError **error);
