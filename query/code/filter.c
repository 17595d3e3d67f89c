#include "query/code/filter.h"

#include "common/error.h"
#include "query/match/glob.h"

struct PathFilter {
	GPtrArray *names; /* every path as written, since a name may look like a
			     glob */
	GlobSet *globs, *include, *exclude; /* NULL where none were given */
};

static PathFilter *
filter_new(void)
{
	PathFilter *filter = g_new0(PathFilter, 1);

	filter->names = g_ptr_array_new_with_free_func(g_free);
	return filter;
}

void
filter_free(PathFilter *filter)
{
	g_ptr_array_unref(filter->names);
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

static PathFilter *
with_globs(PathFilter *filter, GStrvBuilder *builder, GError **error)
{
	g_auto(GStrv) globs = g_strv_builder_end(builder);

	if (!compile(&filter->globs, globs, error))
		g_clear_pointer(&filter, filter_free);
	return filter;
}

PathFilter *
filter_for_tree(Store *store, const char *version, char *const *paths,
		Place *place, GError **error)
{
	g_autoptr(PathFilter) filter = filter_new();
	g_autoptr(GStrvBuilder) globs = g_strv_builder_new();

	if (!place_resolve(store, version, *paths, place, error))
		return NULL;
	for (char *const *path = paths; *path; path++) {
		g_auto(Place) each = { 0 };

		if (!place_resolve(store, version, *path, &each, error))
			return NULL;
		if (each.revision.commit != place->revision.commit)
			return fail_null(
				error, ANNALS_ERROR_INVALID,
				"paths \"%.300s\" and \"%.300s\" are in different trees\n"
				"hint: Make one call for each revision.",
				*paths, *path);
		if (!tree_has(each.tree, each.path)) {
			if (!glob_has_magic(each.path)) {
				place_missing(store, &each, error);
				return NULL;
			}
			g_strv_builder_add(globs, each.path);
		}
		g_ptr_array_add(filter->names, g_steal_pointer(&each.path));
	}
	return with_globs(g_steal_pointer(&filter), globs, error);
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
	g_autoptr(GStrvBuilder) globs = g_strv_builder_new();

	for (; *paths; paths++) {
		g_auto(Place) each = { 0 };

		if (!place_resolve(store, store->main_branch, *paths, &each,
				   error))
			return NULL;

		const Paths *known = store_paths(store, error);
		if (!known)
			return NULL;
		if (!ever_existed(known, each.path)) {
			if (!glob_has_magic(each.path))
				return fail_null(
					error, ANNALS_ERROR_NOT_FOUND,
					"path \"%.300s\" does not exist in any commit\n"
					"hint: Give it from the top of the tree, or use a glob such as \"*.c\".",
					each.path);
			g_strv_builder_add(globs, each.path);
		}
		g_ptr_array_add(filter->names, g_steal_pointer(&each.path));
	}
	return with_globs(g_steal_pointer(&filter), globs, error);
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
	return filter->names->len == 0 && !filter->include && !filter->exclude;
}

gboolean
filter_matches(const PathFilter *filter, const char *path)
{
	gboolean named = filter->names->len == 0;

	for (guint i = 0; !named && i < filter->names->len; i++)
		named = path_is_within(path, filter->names->pdata[i]);
	return (named ||
		(filter->globs && globset_matches(filter->globs, path))) &&
	       (!filter->include || globset_matches(filter->include, path)) &&
	       (!filter->exclude || !globset_matches(filter->exclude, path));
}

GPtrArray *
filter_entries(const PathFilter *filter, const Tree *tree)
{
	GPtrArray *entries = g_ptr_array_sized_new(tree->count);
	gboolean all = filter_takes_all(filter);

	for (guint32 i = 0; i < tree->count; i++)
		if (all || filter_matches(filter, tree->entries[i].name))
			entries->pdata[entries->len++] =
				(gpointer)&tree->entries[i];
	return entries;
}

GArray *
filter_path_ids(const PathFilter *filter, const Paths *paths)
{
	GArray *ids = ids_new();

	for (PathId id = 1; id <= paths->count; id++)
		if (filter_matches(filter, paths->names[id]))
			ids_add(ids, id);
	return ids;
}
