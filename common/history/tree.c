#include "common/history/tree.h"

#include "common/history/delta.h"

static void
tree_clear(gpointer tree)
{
	cached_unref(((Tree *)tree)->paths);
}

static Tree *
tree_from_deltas(const Paths *paths, const GPtrArray *deltas)
{
	g_autofree const DeltaEntry **by_path =
		g_new0(const DeltaEntry *, paths->count + 1);
	guint32 count = 0;

	for (guint i = 0; i < deltas->len; i++) {
		const Delta *delta = deltas->pdata[i];

		for (guint32 j = 0; j < delta->count; j++) {
			const DeltaEntry *entry = &delta->entries[j];

			if (entry->path == 0 || entry->path > paths->count)
				return NULL;
			if (by_path[entry->path])
				continue;
			by_path[entry->path] = entry;
			count += entry->version != 0;
		}
	}

	Tree *tree = cached_new(sizeof *tree + count * sizeof(TreeEntry),
				tree_clear);
	tree->paths = cached_ref((Paths *)paths);
	tree->count = 0;
	for (guint32 i = 0; i < paths->count; i++) {
		const DeltaEntry *entry = by_path[paths->sorted[i]];

		if (entry && entry->version)
			tree->entries[tree->count++] =
				(TreeEntry){ paths->names[entry->path],
					     entry->path, entry->version,
					     entry->lineage };
	}
	return tree;
}

Tree *
store_tree(Store *store, CommitId commit, GError **error)
{
	CacheKey key = store_key(store, CACHED_TREE, commit);
	Tree *tree = cache_get(key);

	if (tree)
		return tree;

	const Paths *paths = store_paths(store, error);
	g_autoptr(GPtrArray) deltas =
		paths ? store_deltas(store, commit, error) : NULL;
	if (!deltas)
		return NULL;

	tree = tree_from_deltas(paths, deltas);
	if (tree)
		cache_put(key, tree);
	else
		store_damaged(error, "tree of commit", commit);
	return tree;
}

static const TreeEntry *
first_from(const Tree *tree, const char *name)
{
	guint32 low = 0, high = tree->count;

	while (low < high) {
		guint32 middle = low + (high - low) / 2;

		if (strcmp(tree->entries[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return &tree->entries[low];
}

const TreeEntry *
tree_find(const Tree *tree, const char *name)
{
	const TreeEntry *entry = first_from(tree, name);

	if (entry < tree->entries + tree->count &&
	    g_str_equal(entry->name, name))
		return entry;
	return NULL;
}

const TreeEntry *
tree_below(const Tree *tree, const char *folder, guint32 *count)
{
	if (!*folder) {
		*count = tree->count;
		return tree->entries;
	}

	/* "0" is the byte after "/". */
	g_autofree char *start = g_strconcat(folder, "/", NULL);
	g_autofree char *end = g_strconcat(folder, "0", NULL);
	const TreeEntry *first = first_from(tree, start);

	*count = (guint32)(first_from(tree, end) - first);
	return first;
}

void
tree_family_versions(const Tree *tree, const Segments *segments,
		     LineageId family, Ids *ids)
{
	for (guint32 i = 0; i < tree->count; i++)
		if (segments_family(segments, tree->entries[i].lineage) ==
		    family)
			ids_add(ids, tree->entries[i].version);
}
