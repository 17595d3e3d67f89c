#include "query/code/filter.h"

#include "common/error.h"
#include "common/span.h"
#include "query/match/glob.h"

/* One path may be tried against thousands of globs, or against none. */
#define PATHS_PER_TIME_CHECK 256

struct PathFilter {
	/*
	 * The paths, as files and folders and as globs. Once one is a glob,
	 * only "globs" counts, since a later one can take back an earlier.
	 */
	GPtrArray *names, *spellings;
	gboolean has_glob;
	GlobSet *globs, *include, *exclude; /* NULL where none were given */
};

static PathFilter *
filter_new(void)
{
	PathFilter *filter = g_new0(PathFilter, 1);

	filter->names = g_ptr_array_new_with_free_func(g_free);
	filter->spellings = g_ptr_array_new_with_free_func(g_free);
	return filter;
}

void
filter_free(PathFilter *filter)
{
	g_ptr_array_unref(filter->names);
	g_ptr_array_unref(filter->spellings);
	g_clear_pointer(&filter->globs, globset_free);
	g_clear_pointer(&filter->include, globset_free);
	g_clear_pointer(&filter->exclude, globset_free);
	g_free(filter);
}

static gboolean
compile(GlobSet **set, char *const *globs, GError **error)
{
	return !*globs ||
	       (*set = globset_new((const char *const *)globs, error));
}

static gboolean
is_glob(const char *path)
{
	return *path == '!' || glob_has_magic(path);
}

static void
add_name(PathFilter *filter, const char *path)
{
	g_ptr_array_add(filter->names, g_strdup(path));
	g_ptr_array_add(filter->spellings, glob_for_path(path));
}

/* To a glob, the slashes that tidying takes off its ends mean something. */
static void
add_glob(PathFilter *filter, const char *given, const char *tidy)
{
	Span rest = span_of(given);

	if (!span_take(&rest, "/"))
		span_take(&rest, "./");

	gboolean lost_only_ends = span_take(&rest, tidy) &&
				  (rest.size == 0 || span_is(rest, "/"));

	g_ptr_array_add(filter->spellings,
			g_strdup(lost_only_ends ? given : tidy));
	filter->has_glob = TRUE;
}

static gboolean
compile_paths(PathFilter *filter, GError **error)
{
	g_ptr_array_add(filter->spellings, NULL);
	return !filter->has_glob ||
	       compile(&filter->globs, (char **)filter->spellings->pdata,
		       error);
}

PathFilter *
filter_for_tree(Store *store, const char *version, char *const *paths,
		Place *place, GError **error)
{
	g_autoptr(PathFilter) filter = filter_new();

	if (!place_resolve(store, version, *paths, place, error))
		return NULL;
	for (char *const *path = paths; *path; path++) {
		g_auto(Place) each = { 0 };

		if (!place_resolve(store, version, *path, &each, error))
			return NULL;
		if (!revisions_equal(&each.revision, &place->revision))
			return fail_null(
				error, ANNALS_ERROR_INVALID,
				"paths \"%.300s\" and \"%.300s\" are in different trees\n"
				"hint: Make one call for each revision.",
				*paths, *path);
		if (tree_has(each.tree, each.path)) {
			add_name(filter, each.path);
		} else if (is_glob(each.path)) {
			add_glob(filter, *path, each.path);
		} else {
			place_missing(store, &each, error);
			return NULL;
		}
	}
	return compile_paths(filter, error) ? g_steal_pointer(&filter) : NULL;
}

PathFilter *
filter_for_folder(const char *path)
{
	PathFilter *filter = filter_new();

	if (*path)
		add_name(filter, path);
	return filter;
}

static gboolean
ever_existed(const Paths *paths, const char *path)
{
	g_autofree char *folder = g_strconcat(path, "/", NULL);
	guint32 at = paths_position(paths, folder);

	return !*path || paths_find(paths, path) ||
	       (at < paths->count &&
		g_str_has_prefix(paths->names[paths->sorted[at]], folder));
}

PathFilter *
filter_for_history(Store *store, char *const *paths, GError **error)
{
	g_autoptr(PathFilter) filter = filter_new();

	for (; *paths; paths++) {
		g_auto(Place) each = { 0 };

		if (!place_resolve(store, store->main_branch, *paths, &each,
				   error))
			return NULL;

		const Paths *known = store_paths(store, error);
		if (!known)
			return NULL;
		if (ever_existed(known, each.path) ||
		    overlays_have(store, each.path))
			add_name(filter, each.path);
		else if (is_glob(each.path))
			add_glob(filter, *paths, each.path);
		else
			return fail_null(
				error, ANNALS_ERROR_NOT_FOUND,
				"path \"%.300s\" does not exist in any commit\n"
				"hint: Give it from the top of the tree, or use a glob such as \"*.c\".",
				each.path);
	}
	return compile_paths(filter, error) ? g_steal_pointer(&filter) : NULL;
}

gboolean
filter_add_globs(PathFilter *filter, char *const *include, char *const *exclude,
		 GError **error)
{
	return compile(&filter->include, include, error) &&
	       compile(&filter->exclude, exclude, error);
}

gboolean
filter_takes_all(const PathFilter *filter)
{
	return filter->names->len == 0 && !filter->globs && !filter->include &&
	       !filter->exclude;
}

static gboolean
paths_choose(const PathFilter *filter, const char *path)
{
	if (filter->globs)
		return globset_matches(filter->globs, path);
	for (guint i = 0; i < filter->names->len; i++)
		if (path_is_within(path, filter->names->pdata[i]))
			return TRUE;
	return filter->names->len == 0;
}

gboolean
filter_matches(const PathFilter *filter, const char *path)
{
	return paths_choose(filter, path) &&
	       (!filter->include || globset_matches(filter->include, path)) &&
	       (!filter->exclude || !globset_matches(filter->exclude, path));
}

GPtrArray *
filter_entries(const ToolCall *call, const PathFilter *filter, const Tree *tree,
	       GError **error)
{
	g_autoptr(GPtrArray) entries = g_ptr_array_sized_new(tree->count);
	gboolean all = filter_takes_all(filter);

	for (guint32 i = 0; i < tree->count; i++) {
		if (!all && (i + 1) % PATHS_PER_TIME_CHECK == 0 &&
		    !tool_check_overtime(call, error))
			return NULL;
		if (all || filter_matches(filter, tree->entries[i].name))
			entries->pdata[entries->len++] =
				(gpointer)&tree->entries[i];
	}
	return g_steal_pointer(&entries);
}

GArray *
filter_path_ids(const ToolCall *call, const PathFilter *filter,
		const Paths *paths, GError **error)
{
	g_autoptr(GArray) ids = ids_new();

	for (PathId id = 1; id <= paths->count; id++) {
		if (id % PATHS_PER_TIME_CHECK == 0 &&
		    !tool_check_overtime(call, error))
			return NULL;
		if (filter_matches(filter, paths->names[id]))
			ids_add(ids, id);
	}
	return g_steal_pointer(&ids);
}
