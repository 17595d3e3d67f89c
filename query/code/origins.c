#include "query/code/origins.h"

#include "common/history/delta.h"
#include "common/history/graph.h"
#include "common/history/segments.h"
#include "common/history/tree.h"

static int
compare_instances(const void *a, const void *b)
{
	Instance left = *(const Instance *)a, right = *(const Instance *)b;

	return (left > right) - (left < right);
}

/* Of several versions, the one that has the most of this one's lines. */
static VersionId
closest_of(const GPtrArray *candidates, const Version *version)
{
	g_autofree Instance *own = version_instances(version);
	guint32 most = 0;
	VersionId closest = 0;

	qsort(own, version->info.lines, sizeof *own, compare_instances);
	for (guint i = 0; i < candidates->len; i++) {
		const Version *candidate = candidates->pdata[i];
		g_autofree Instance *lines = version_instances(candidate);
		guint32 shared = 0;

		for (guint32 n = 0; n < candidate->info.lines; n++)
			shared +=
				bsearch(&lines[n], own, version->info.lines,
					sizeof *own, compare_instances) != NULL;
		if (!closest || shared > most) {
			closest = candidate->id;
			most = shared;
		}
	}
	return closest;
}

/*
 * The file of its family that the parent has and its own commit has not. The
 * parts of a file that was split are one family, and may move together.
 */
static gboolean
find_renamed(Store *store, const Version *version, CommitId parent,
	     VersionId *found, GError **error)
{
	const Segments *segments = store_segments(store, error);
	g_autoptr(Tree) before =
		segments ? store_tree(store, parent, error) : NULL;
	g_autoptr(Tree) after =
		before ? store_tree(store, version->commit, error) : NULL;

	if (!after)
		return FALSE;

	const TreeEntry *own =
		tree_find(after, paths_name(after->paths, version->path));
	g_autoptr(Ids) gone = ids_new();
	for (guint32 i = 0; own && i < before->count; i++) {
		const TreeEntry *entry = &before->entries[i];

		if (segments_family(segments, entry->lineage) ==
			    segments_family(segments, own->lineage) &&
		    !tree_find(after, entry->name))
			ids_add(gone, entry->version);
	}

	g_autoptr(GPtrArray) candidates =
		store_versions(store, ids_data(gone), gone->len, error);
	if (candidates)
		*found = closest_of(candidates, version);
	return candidates != NULL;
}

GPtrArray *
version_origins(Store *store, const Version *version, GError **error)
{
	const Graph *graph = store_graph(store, error);
	g_autoptr(Ids) ids = ids_new();
	CommitId parent;

	if (!graph)
		return NULL;
	for (guint32 n = 0; (parent = graph_parent(graph, version->commit, n));
	     n++) {
		DeltaEntry entry;

		if (!store_entry(store, parent, version->path, &entry, error) ||
		    (!entry.version && !find_renamed(store, version, parent,
						     &entry.version, error)))
			return NULL;
		if (entry.version)
			ids_add(ids, entry.version);
	}
	return store_versions(store, ids_data(ids), ids->len, error);
}
