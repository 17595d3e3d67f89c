/*
 * query/grep/workspace.h - the store, as the file system that a shell sees
 *
 * Its root is the top of one tree, with /branch, /tag, /commit and /history
 * beside that tree's own folders.
 */
#pragma once

#include "common/span.h"
#include "common/tool/tool.h"
#include "query/code/place.h"
#include "query/grep/shell.h"

typedef struct {
	ToolCall *call;
	Store *store;
	const char *version;
	char *folder; /* the current one; NULL at the root */
} Workspace;

void workspace_clear(Workspace *workspace);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workspace, workspace_clear)

/*
 * A path as seen from the root, without "." and "..", for g_free(). One that
 * leads out of the root is ANNALS_ERROR_INVALID.
 */
char *workspace_path(const Workspace *workspace, const char *path,
		     GError **error);

/* What follows /history in such a path, or NULL if it is not there. */
const char *path_in_history(const char *path);

/* As place_resolve(), from the current folder. */
gboolean workspace_resolve(const Workspace *workspace, const char *path,
			   Place *place, GError **error);

/* Sets *problem, and stays where it is, if there is no such folder. */
gboolean workspace_enter(Workspace *workspace, const char *path,
			 const char **problem, GError **error);

/* A command's words with wildcards expanded, for g_strfreev(). */
GStrv workspace_expand(const Workspace *workspace, const ShellCommand *command,
		       GError **error);

#define NO_SUCH_FILE "No such file or directory"
#define NOT_A_FOLDER "Not a directory"
#define IS_A_FOLDER "Is a directory"
