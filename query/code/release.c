#include "query/code/release.h"

static gboolean
is_release(const Ref *ref)
{
	return ref->is_tag && ref->version;
}

/*
 * For each commit, the level of the latest ancestor that it shares with the
 * tip, plus one; or 0 if they share none. The caller frees the array.
 */
static guint32 *
shared_levels(const Graph *graph, const Bitset *of_tip)
{
	guint32 *levels = g_new0(guint32, graph_last(graph) + 1);

	for (CommitId id = 1; id <= graph_last(graph); id++) {
		const GraphNode *node = graph_node(graph, id);

		if (bitset_has(of_tip, id))
			levels[id] = node->level + 1;
		for (guint32 n = 0; n < node->parent_count; n++)
			levels[id] = MAX(levels[id],
					 levels[graph_parent(graph, id, n)]);
	}
	return levels;
}

/*
 * Where releases are made on stable branches, 17.0 does not descend from any
 * 16.x. So the release before is the one whose history parts from the tip's
 * last, and not the nearest tag. Of 16.0 and 16.1, which part alike, it is the
 * first.
 */
static const Ref *
release_before(const Refs *refs, const Graph *graph, CommitId tip,
	       const Bitset *of_tip)
{
	g_autofree guint32 *levels = shared_levels(graph, of_tip);
	const char *version = NULL;
	const Ref *before = NULL;

	for (guint i = 0; i < refs->count && !version; i++)
		if (is_release(&refs->refs[i]) && refs->refs[i].commit == tip)
			version = refs->refs[i].version;
	for (guint i = 0; i < refs->count; i++) {
		const Ref *ref = &refs->refs[i];
		guint32 level = levels[ref->commit];

		if (is_release(ref) && level < levels[tip] &&
		    level > (before ? levels[before->commit] : 0) &&
		    (!version || strverscmp(ref->version, version) < 0))
			before = ref;
	}
	return before;
}

static gboolean
resolve_release(Store *store, const char *spelling, Range *range,
		const Ref **previous, GError **error)
{
	const Refs *refs = store_refs(store, error);
	const Graph *graph = refs ? store_graph(store, error) : NULL;
	Revision tip;

	if (!graph || !revision_resolve(store, spelling, &tip, error))
		return FALSE;
	range->commits = graph_ancestors(graph, tip.commit);
	*previous = release_before(refs, graph, tip.commit, range->commits);
	if (!*previous)
		return TRUE;

	g_autofree Bitset *released =
		graph_ancestors(graph, (*previous)->commit);

	bitset_foreach(id, released, graph_last(graph) + 1)
		bitset_remove(range->commits, id);
	return TRUE;
}

Ids *
release_commits(Store *store, const char *spelling, const Ref **previous,
		GError **error)
{
	g_auto(Range) range = { 0 };

	*previous = NULL;
	if (spelling && strstr(spelling, "..") ?
		    !range_resolve(store, spelling, &range, error) :
		    !resolve_release(store, spelling, &range, previous, error))
		return NULL;

	const Graph *graph = store_graph(store, NULL);
	Ids *commits = ids_new();

	bitset_foreach(id, range.commits, graph_last(graph) + 1)
		if (graph_node(graph, (CommitId)id)->parent_count < 2)
			ids_add(commits, (CommitId)id);
	graph_sort_newest_first(graph, commits);
	return commits;
}
