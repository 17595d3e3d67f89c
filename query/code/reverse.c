/*
 * query/code/reverse.c - the commits that later removed lines
 */
#include "query/code/attribution.h"

#include "common/history/graph.h"
#include "common/history/segments.h"

typedef struct {
	Store *store;
	const Graph *graph;
	const Segments *segments;
	LineageId family;
	const Bitset *later; /* the commits after "from", up to the head */
	const Ids *mainline; /* its first parents among them, newest first */
} Future;

/* The Versions of the family's files in a commit: nearly always one or none. */
static GPtrArray *
versions_at(const Future *future, CommitId commit, GError **error)
{
	g_autoptr(Tree) tree = store_tree(future->store, commit, error);
	g_autoptr(Ids) ids = ids_new();

	if (!tree)
		return NULL;
	tree_family_versions(tree, future->segments, future->family, ids);
	return store_versions(future->store, ids_data(ids), ids->len, error);
}

static gboolean
any_has(const GPtrArray *versions, Instance instance)
{
	for (guint i = 0; i < versions->len; i++)
		if (version_has(versions->pdata[i], instance))
			return TRUE;
	return FALSE;
}

static CommitId
earliest_remover(const Future *future, Instance instance,
		 const GArray *removals)
{
	CommitId earliest = 0;

	for (guint i = 0; i < removals->len; i++) {
		const Removal *removal = &g_array_index(removals, Removal, i);

		if (removal_covers(removal, instance_index(instance)) &&
		    bitset_has(future->later, removal->commit) &&
		    (!earliest || graph_compare(future->graph, removal->commit,
						earliest) < 0))
			earliest = removal->commit;
	}
	return earliest;
}

/* Merges record no removals, so one that dropped a line is found by halving. */
static gboolean
find_dropping_merge(const Future *future, Instance instance, CommitId *found,
		    GError **error)
{
	guint lacks = 0, has = future->mainline->len;

	while (has - lacks > 1) {
		guint middle = (lacks + has) / 2;
		g_autoptr(GPtrArray) versions = versions_at(
			future, ids_data(future->mainline)[middle], error);

		if (!versions)
			return FALSE;
		*(any_has(versions, instance) ? &has : &lacks) = middle;
	}
	*found = future->mainline->len > 0 ? ids_data(future->mainline)[lacks] :
					     0;
	return TRUE;
}

static gboolean
find_removers(const Future *future, Slice *slice, CommitId head, GError **error)
{
	g_autoptr(GPtrArray) at_head = versions_at(future, head, error);
	g_autoptr(GPtrArray) all =
		at_head ? store_removals(future->store, slice->blocks.ids,
					 error) :
			  NULL;

	for (guint32 i = 0; all && i < slice->count; i++) {
		Instance instance = slice->lines[i].instance;
		const BlockRemovals *removals = all->pdata[ids_position(
			slice->blocks.ids, instance_block(instance))];
		CommitId *remover = &slice->lines[i].tag.commit;

		*remover = 0;
		if (any_has(at_head, instance))
			continue;
		*remover =
			earliest_remover(future, instance, removals->removals);
		if (!*remover &&
		    !find_dropping_merge(future, instance, remover, error))
			return FALSE;
	}
	return all != NULL;
}

gboolean
attribution_reverse(Store *store, Slice *slice, const TreeEntry *file,
		    CommitId from, CommitId head, GError **error)
{
	const Graph *graph = store_graph(store, error);
	const Segments *segments = graph ? store_segments(store, error) : NULL;

	if (!segments)
		return FALSE;

	g_autofree Bitset *later = graph_ancestors(graph, head);
	g_autofree Bitset *earlier = graph_ancestors(graph, from);
	g_autofree Bitset *descendants = graph_descendants(graph, from);
	g_autoptr(Ids) mainline = ids_new();

	bitset_foreach(id, earlier, graph_last(graph) + 1)
		bitset_remove(later, id);
	for (CommitId id = head; id != from && bitset_has(descendants, id);
	     id = graph_parent(graph, id, 0))
		ids_add(mainline, id);

	Future future = { store,    graph,
			  segments, segments_family(segments, file->lineage),
			  later,    mainline };
	return find_removers(&future, slice, head, error);
}
