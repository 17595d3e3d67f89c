#include "query/grep/workspace.h"

#include "common/error.h"

void
workspace_clear(Workspace *workspace)
{
	g_clear_pointer(&workspace->folder, g_free);
}

char *
workspace_path(const Workspace *workspace, const char *path, GError **error)
{
	g_autofree char *whole =
		*path == '/' || !workspace->folder ?
			g_strdup(path) :
			g_strconcat(workspace->folder, "/", path, NULL);
	g_auto(GStrv) names = g_strsplit(whole, "/", -1);
	g_autoptr(GString) tidy = g_string_new(NULL);

	for (char **name = names; *name; name++) {
		if (g_str_equal(*name, "..")) {
			if (tidy->len == 0)
				return fail_null(
					error, ANNALS_ERROR_INVALID,
					"invalid path \"%.300s\": \"..\" leads out of the tree\n"
					"hint: Give the path from the top of the tree.",
					path);
			g_string_truncate(tidy,
					  strrchr(tidy->str, '/') - tidy->str);
		} else if (**name && !g_str_equal(*name, ".")) {
			g_string_append_printf(tidy, "/%s", *name);
		}
	}
	return g_strdup(tidy->str + (*whole != '/' && tidy->len > 0));
}

const char *
path_in_history(const char *path)
{
	Span rest = span_of(path);

	if (span_take(&rest, "/history") &&
	    (rest.size == 0 || span_take(&rest, "/")))
		return rest.data;
	return NULL;
}

gboolean
workspace_resolve(const Workspace *workspace, const char *path, Place *place,
		  GError **error)
{
	g_autofree char *whole = workspace_path(workspace, path, error);

	if (!whole || !place_resolve(workspace->store, workspace->version,
				     whole, place, error))
		return FALSE;

	/* The top of some checkout, which is named after the repository. */
	if (*whole == '/' && g_str_equal(whole + 1, place->path) &&
	    g_str_equal(strrchr(whole, '/') + 1, workspace->store->repo) &&
	    !tree_has(place->tree, place->path))
		place->path[0] = '\0';
	return TRUE;
}

gboolean
workspace_enter(Workspace *workspace, const char *path, const char **problem,
		GError **error)
{
	g_autofree char *whole = workspace_path(workspace, path, error);
	g_auto(Place) place = { 0 };

	if (!whole)
		return FALSE;
	if (!path_in_history(whole)) {
		if (!workspace_resolve(workspace, path, &place, error))
			return FALSE;
		if (!tree_has(place.tree, place.path))
			*problem = NO_SUCH_FILE;
		else if (tree_find(place.tree, place.path))
			*problem = NOT_A_FOLDER;
	}
	if (!*problem && *whole)
		workspace->folder = g_steal_pointer(&whole);
	return TRUE;
}
