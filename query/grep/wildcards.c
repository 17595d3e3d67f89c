/*
 * query/grep/wildcards.c - wildcards, expanded against the store as bash would
 */
#include "common/error.h"
#include "query/grep/workspace.h"
#include "query/match/glob.h"

#define MAX_PATHS 100000

typedef struct {
	const Workspace *workspace;
	GPtrArray *paths;
} Expansion;

static gboolean
list_refs(Store *store, gboolean tags, GPtrArray *names, GError **error)
{
	const Refs *refs = store_refs(store, error);

	for (guint i = 0; refs && i < refs->count; i++)
		if (refs->refs[i].is_tag == tags)
			g_ptr_array_add(names, g_strdup(refs->refs[i].name));
	return refs != NULL;
}

static void
list_children(const Place *place, GPtrArray *names)
{
	guint32 count;
	const TreeEntry *entries = tree_below(place->tree, place->path, &count);
	gsize skip = *place->path ? strlen(place->path) + 1 : 0;

	for (guint32 i = 0; i < count; i++) {
		const char *rest = entries[i].name + skip;
		Span name = { rest, strcspn(rest, "/") };

		if (i == 0 || !span_is(name, names->pdata[names->len - 1]))
			g_ptr_array_add(names, span_dup(name));
	}
}

/*
 * Any word may look like a path, a pattern too. One that leads nowhere has
 * nothing in it and does not exist, which is no error.
 */
static gboolean
look_up(const Workspace *workspace, const char *path, Place *place,
	GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (workspace_resolve(workspace, path, place, &failure) ||
	    failure->code == ANNALS_ERROR_INVALID ||
	    failure->code == ANNALS_ERROR_NOT_FOUND)
		return TRUE;
	g_propagate_error(error, g_steal_pointer(&failure));
	return FALSE;
}

static gboolean
list_folder(const Workspace *workspace, const char *folder, GPtrArray *names,
	    GError **error)
{
	g_autofree char *whole = workspace_path(workspace, folder, NULL);
	g_auto(Place) place = { 0 };

	/* Wildcards in history are left for the search to match. */
	if (!whole || path_in_history(whole))
		return TRUE;
	if (g_str_equal(whole, "/branch") || g_str_equal(whole, "/tag"))
		return list_refs(workspace->store, whole[1] == 't', names,
				 error);
	if (!look_up(workspace, folder, &place, error))
		return FALSE;
	if (place.tree)
		list_children(&place, names);
	return TRUE;
}

static gboolean
add_if_present(Expansion *expansion, const char *path, GError **error)
{
	g_auto(Place) place = { 0 };

	if (!look_up(expansion->workspace, path, &place, error))
		return FALSE;
	if (place.tree && tree_has(place.tree, place.path) &&
	    !(g_str_has_suffix(path, "/") && tree_find(place.tree, place.path)))
		g_ptr_array_add(expansion->paths, g_strdup(path));
	return TRUE;
}

static gboolean
within_limits(const Expansion *expansion, GError **error)
{
	if (expansion->paths->len <= MAX_PATHS &&
	    !tool_out_of_time(expansion->workspace->call))
		return TRUE;
	return fail(error, ANNALS_ERROR_LIMIT,
		    "the command's wildcards go past %s\n"
		    "hint: Use -r with --include in their place.",
		    expansion->paths->len > MAX_PATHS ?
			    "the limit of " G_STRINGIFY(MAX_PATHS) " paths" :
			    "the time budget");
}

/* "done" is plain text, which is empty or ends in a slash if "rest" goes on. */
static gboolean
expand(Expansion *expansion, const char *done, const char *rest, GError **error)
{
	if (!shell_has_wildcard(rest)) {
		g_autofree char *plain = shell_unescape(rest);
		g_autofree char *path = g_strconcat(done, plain, NULL);

		return add_if_present(expansion, path, error);
	}

	g_autofree char *wildcard = g_strndup(rest, strcspn(rest, "/"));
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	gboolean literal = !shell_has_wildcard(wildcard);
	gboolean dotted = wildcard[*wildcard == '\\'] == '.';

	rest += strlen(wildcard);
	if (literal)
		g_ptr_array_add(names, shell_unescape(wildcard));
	else if (!list_folder(expansion->workspace, done, names, error))
		return FALSE;
	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];

		if (!literal && ((*name == '.' && !dotted) ||
				 !wildcard_matches(wildcard, name)))
			continue;

		g_autofree char *path =
			g_strconcat(done, name, *rest ? "/" : "", NULL);

		if (!within_limits(expansion, error) ||
		    !expand(expansion, path, rest + (*rest == '/'), error))
			return FALSE;
	}
	return TRUE;
}

static int
compare_paths(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv
workspace_expand(const Workspace *workspace, const ShellCommand *command,
		 GError **error)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
	Expansion expansion = { workspace, words };

	for (guint i = 0; i < command->words->len; i++) {
		const char *word = command->words->pdata[i];
		guint first = words->len;

		if (shell_has_wildcard(word) &&
		    !expand(&expansion, "", word, error))
			return NULL;
		if (words->len == first)
			g_ptr_array_add(words, shell_unescape(word));
		qsort(words->pdata + first, words->len - first, sizeof(char *),
		      compare_paths);
	}
	g_ptr_array_add(words, NULL);
	return (GStrv)g_ptr_array_free(g_steal_pointer(&words), FALSE);
}
