#include "query/code/place.h"

#include "common/error.h"
#include "common/span.h"
#include "common/text/nearest.h"
#include "query/match/glob.h"

gboolean
tree_has(const Tree *tree, const char *path)
{
	guint32 below = 0;

	tree_below(tree, path, &below);
	return below > 0 || !*path || tree_find(tree, path);
}

/* A ref's name may hold slashes: the longest name that fits is meant. */
static gboolean
take_ref(Store *store, Span *path, gboolean is_tag, Revision *revision,
	 GError **error)
{
	const Refs *refs = store_refs(store, error);

	if (!refs)
		return FALSE;
	for (gsize end = path->size; end > 0; end--) {
		if (end < path->size && path->data[end] != '/')
			continue;

		g_autofree char *name = span_dup(span_head(*path, end));
		const Ref *ref = refs_find(refs, name, is_tag);
		if (ref) {
			*revision = (Revision){ .commit = ref->commit,
						.base = ref };
			*path = span_from(*path, end);
			return TRUE;
		}
	}

	const char *kind = is_tag ? "tag" : "branch";
	return fail(error, ANNALS_ERROR_NOT_FOUND,
		    "there is no %s \"%.*s\"\n"
		    "hint: List the path /%s for the names.",
		    kind, (int)strcspn(path->data, "/"), path->data, kind);
}

static gboolean
take_revision(Store *store, const char *version, Span *path, Revision *revision,
	      GError **error)
{
	if (span_take(path, "/branch/"))
		return take_ref(store, path, FALSE, revision, error);
	if (span_take(path, "/tag/"))
		return take_ref(store, path, TRUE, revision, error);
	if (!span_take(path, "/commit/"))
		return revision_resolve(store, version, revision, error);

	g_autofree char *spelling =
		g_strndup(path->data, strcspn(path->data, "/"));

	*path = span_from(*path, strlen(spelling));
	return revision_resolve_encoded(store, spelling, revision, error);
}

/* Drops "." and empty names. NULL if there is a "..". */
static char *
tidy_path(const char *path)
{
	g_auto(GStrv) names = g_strsplit(path, "/", -1);
	g_autoptr(GString) tidy = g_string_new(NULL);

	for (char **name = names; *name; name++) {
		if (g_str_equal(*name, ".."))
			return NULL;
		if (**name && !g_str_equal(*name, "."))
			g_string_append_printf(tidy, "%s%s",
					       tidy->len ? "/" : "", *name);
	}
	return g_strdup(tidy->str);
}

/* Whether the tree has a path's first two folders. */
static gboolean
starts_in_tree(const Tree *tree, const char *path)
{
	const char *first = strchr(path, '/');
	const char *second = first ? strchr(first + 1, '/') : NULL;
	g_autofree char *folder =
		second ? g_strndup(path, second - path) : NULL;

	return folder && tree_has(tree, folder);
}

/*
 * The longest ending of a path that the tree has, or that starts in it: a file
 * that this revision lacks must not be taken for a namesake further up.
 */
static const char *
part_in_tree(const Tree *tree, const char *path)
{
	for (const char *part = path; part;) {
		const char *slash = strchr(part, '/');
		g_autofree char *first = g_strndup(part, strcspn(part, "/"));

		if (tree_has(tree, part) || starts_in_tree(tree, part) ||
		    (glob_has_magic(part) &&
		     (glob_has_magic(first) || tree_has(tree, first))))
			return part;
		part = slash ? slash + 1 : NULL;
	}
	return path;
}

gboolean
place_resolve(Store *store, const char *version, const char *path, Place *place,
	      GError **error)
{
	Span rest = span_of(path ? path : "");
	const char *start = rest.data;

	if (!take_revision(store, version, &rest, &place->revision, error))
		return FALSE;

	g_autofree char *tidy = tidy_path(rest.data);
	if (!tidy)
		return fail(error, ANNALS_ERROR_INVALID,
			    "invalid path \"%.300s\": \"..\" is not allowed\n"
			    "hint: Give the path from the top of the tree.",
			    path);
	place->tree = revision_tree(store, &place->revision, error);
	if (!place->tree)
		return FALSE;

	gboolean in_checkout = rest.data == start && *start == '/';
	place->path =
		g_strdup(in_checkout ? part_in_tree(place->tree, tidy) : tidy);
	return TRUE;
}

void
place_clear(Place *place)
{
	g_clear_pointer(&place->tree, cached_unref);
	g_clear_pointer(&place->path, g_free);
}

/*
 * A file of that name in another folder, else one that is spelt much like it.
 */
static const char *
likeliest_path(const Tree *tree, const char *path)
{
	g_autofree char *ending = g_strconcat("/", path, NULL);
	const char *name = strrchr(ending, '/'), *same_name = NULL;
	Nearest nearest = { .wanted = path };

	for (const TreeEntry *entry = tree->entries;
	     entry < tree->entries + tree->count; entry++) {
		if (g_str_has_suffix(entry->name, ending))
			return entry->name;
		if (!same_name && g_str_has_suffix(entry->name, name))
			same_name = entry->name;
		nearest_offer(&nearest, entry->name);
	}
	return nearest_is_close(&nearest) ? nearest.best : same_name;
}

static const char *
tree_name(const Revision *revision)
{
	const Ref *base = revision->base;

	if (revision->overlay)
		return "the patched tree";
	return base && base->commit == revision->commit ? base->name :
							  "that commit";
}

gboolean
place_missing(const Store *store, const Place *place, GError **error)
{
	const char *likeliest = likeliest_path(place->tree, place->path);
	g_autofree char *kept = g_strjoinv(", ", store->paths);
	g_autoptr(GString) hint = g_string_new(NULL);

	if (likeliest)
		g_string_printf(hint, " Did you mean \"%s\"?", likeliest);
	if (*kept)
		g_string_append_printf(hint, " Only these are indexed: %s.",
				       kept);
	if (hint->len == 0)
		g_string_assign(
			hint,
			" List the files to find it, or name another revision.");
	return fail(error, ANNALS_ERROR_NOT_FOUND,
		    "path \"%.300s\" does not exist in %s\nhint:%s",
		    place->path, tree_name(&place->revision), hint->str);
}

const TreeEntry *
place_file(const Store *store, const Place *place, GError **error)
{
	const TreeEntry *entry = tree_find(place->tree, place->path);

	if (entry)
		return entry;
	if (!tree_has(place->tree, place->path)) {
		place_missing(store, place, error);
		return NULL;
	}
	return fail_null(
		error, ANNALS_ERROR_INVALID,
		"path \"%.300s\" is a folder\nhint: List it, and name one of its files.",
		*place->path ? place->path : "/");
}
