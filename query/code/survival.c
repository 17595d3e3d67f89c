#include "query/code/survival.h"

#include "common/history/segments.h"
#include "common/history/tree.h"

/* The versions in "head" of the files that the commit added lines to. */
static gboolean
find_descendants(Store *store, CommitId commit, const GArray *changes,
		 CommitId head, Ids *versions, GError **error)
{
	const Segments *segments = store_segments(store, error);
	g_autoptr(Tree) then =
		segments ? store_tree(store, commit, error) : NULL;
	g_autoptr(Tree) now = then ? store_tree(store, head, error) : NULL;

	for (guint i = 0; now && i < changes->len; i++) {
		const FileChange *change =
			&g_array_index(changes, FileChange, i);
		const TreeEntry *entry = tree_find(then, change->path);

		if (entry && change->added > 0)
			tree_family_versions(
				now, segments,
				segments_family(segments, entry->lineage),
				versions);
	}
	ids_sort(versions);
	return now != NULL;
}

gint64
count_surviving_lines(const ToolCall *call, Store *store, CommitId commit,
		      const GArray *changes, CommitId head, GError **error)
{
	g_autoptr(Ids) ids = ids_new();
	gint64 alive = 0;

	if (!find_descendants(store, commit, changes, head, ids, error))
		return -1;

	g_autoptr(GPtrArray) versions =
		store_versions(store, ids_data(ids), ids->len, error);

	for (guint v = 0; versions && v < versions->len; v++) {
		const Version *version = versions->pdata[v];
		g_autoptr(Slice) slice = store_slice(
			store, version, 0, version->info.lines, error);

		if (!slice || !tool_check_time(call, error))
			return -1;
		for (guint32 i = 0; i < slice->count; i++)
			alive += slice->lines[i].tag.commit == commit;
	}
	return versions ? alive : -1;
}
