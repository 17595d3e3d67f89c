#include "query/code/origins.h"

#include "common/history/delta.h"
#include "common/history/graph.h"
#include "common/history/segments.h"
#include "common/history/tree.h"

/* The file of its family that the parent has and its own commit has not. */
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
	for (guint32 i = 0; own && i < before->count && !*found; i++) {
		const TreeEntry *entry = &before->entries[i];

		if (segments_family(segments, entry->lineage) ==
			    segments_family(segments, own->lineage) &&
		    !tree_find(after, entry->name))
			*found = entry->version;
	}
	return TRUE;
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
