/*
 * query/mail/paths.h - the patched files that a "paths" argument names
 */
#pragma once

#include "common/db/ids.h"
#include "query/mail/scope.h"

/* Each is tried against every path that any of them may name. */
#define MAX_PATHS 1000

/*
 * Sets *paths to those of the stored patches' paths that the argument names,
 * or to NULL if the call has none. The caller frees them.
 */
gboolean patched_paths(const ToolCall *call, GStrv *paths, GError **error);

/* The same, and adds the messages whose patches change them, with repeats. */
gboolean patched_files(const ToolCall *call, GStrv *paths, Ids *messages,
		       GError **error);

/* The same for any files, folders and globs, among the paths of "sql". */
gboolean paths_among(Db *db, const char *sql, GStrv wanted_paths, GStrv *paths,
		     GError **error);

/* A text[], or NULL. */
DbParam patched_paths_param(GStrv paths);
