#include "common/history/graph.h"

#include <git2/oid.h>

#include "common/history/checksum.h"
#include "common/pack.h"

static void
graph_clear(gpointer data)
{
	Graph *graph = data;

	g_array_unref(graph->nodes);
	g_array_unref(graph->parents);
}

CommitId
graph_add(Graph *graph, const guint8 *sha, gint64 time, const CommitId *parents,
	  guint32 parent_count)
{
	GraphNode node = { time, 0, graph->parents->len, parent_count, { 0 } };

	memcpy(node.sha, sha, SHA_SIZE);
	for (guint32 i = 0; i < parent_count; i++)
		node.level = MAX(node.level,
				 graph_node(graph, parents[i])->level + 1);
	graph->has_merges |= parent_count > 1;
	g_array_append_vals(graph->parents, parents, parent_count);
	g_array_append_val(graph->nodes, node);
	return graph_last(graph);
}

void
graph_pack(GByteArray *out, const Graph *graph, CommitId first)
{
	CommitId last = MIN(first + GRAPH_ROW_COMMITS - 1, graph_last(graph));
	gint64 time = 0;

	for (CommitId id = first; id <= last; id++) {
		const GraphNode *node = graph_node(graph, id);

		g_byte_array_append(out, node->sha, SHA_SIZE);
		pack_int(out, node->time - time);
		pack_uint(out, node->parent_count);
		for (guint32 n = 0; n < node->parent_count; n++)
			pack_uint(out, id - graph_parent(graph, id, n));
		time = node->time;
	}
}

static gboolean
graph_unpack(Graph *graph, Unpacker in)
{
	g_autoptr(Ids) parents = ids_new();
	guint64 time = 0;

	while (unpack_more(&in)) {
		CommitId id = graph_last(graph) + 1;
		const guint8 *sha = unpack_bytes(&in, SHA_SIZE);

		time += (guint64)unpack_int(&in);
		g_array_set_size(parents, 0);
		for (guint64 n = unpack_uint(&in); n > 0; n--) {
			guint64 distance = unpack_uint(&in);

			if (distance == 0 || distance >= id)
				return FALSE;
			ids_add(parents, id - (guint32)distance);
		}
		if (in.damaged)
			return FALSE;
		graph_add(graph, sha, (gint64)time, ids_data(parents),
			  parents->len);
	}
	return TRUE;
}

Graph *
graph_load(Store *store, GError **error)
{
	static const char sql[] =
		"SELECT commits, checksum FROM history_graph"
		" WHERE generation = $1 ORDER BY first_commit";
	g_autoptr(PGresult) rows = store_query(store, sql, NULL, error);

	if (!rows)
		return NULL;

	g_autoptr(Graph) graph = cached_new(sizeof *graph, graph_clear);
	graph->nodes = g_array_sized_new(FALSE, FALSE, sizeof(GraphNode),
					 store->last_commit + 1);
	graph->parents = ids_new();
	graph->has_merges = FALSE;
	graph->cached.size +=
		store->last_commit * (sizeof(GraphNode) + sizeof(CommitId));
	g_array_append_val(graph->nodes, (GraphNode){ 0 });

	gboolean sound = TRUE;
	for (int i = 0; sound && i < PQntuples(rows); i++) {
		gsize size = 0;
		const guint8 *packed = db_get_bytes(rows, i, 0, &size);

		sound = ROW_CHECKSUM(packed, size, graph_last(graph) + 1) ==
				db_get_int(rows, i, 1) &&
			graph_unpack(graph, unpacker(packed, size));
	}
	if (sound && graph_last(graph) == store->last_commit)
		return g_steal_pointer(&graph);
	store_damaged(error, "the graph after commit", graph_last(graph));
	return NULL;
}

static gpointer
load_graph(Store *store, GError **error)
{
	return graph_load(store, error);
}

const Graph *
store_graph(Store *store, GError **error)
{
	return store_keep(store, CACHED_GRAPH, load_graph, error);
}

void
graph_add_ancestors(const Graph *graph, Bitset *commits)
{
	for (CommitId id = graph_last(graph); id > 0; id--) {
		CommitId parent;

		if (bitset_has(commits, id))
			for (guint32 n = 0;
			     (parent = graph_parent(graph, id, n)); n++)
				bitset_add(commits, parent);
	}
}

Bitset *
graph_ancestors(const Graph *graph, CommitId commit)
{
	Bitset *commits = bitset_new(graph_last(graph));

	bitset_add(commits, commit);
	graph_add_ancestors(graph, commits);
	return commits;
}

Bitset *
graph_descendants(const Graph *graph, CommitId commit)
{
	Bitset *commits = bitset_new(graph_last(graph));

	bitset_add(commits, commit);
	for (CommitId id = commit + 1; id <= graph_last(graph); id++) {
		CommitId parent;

		for (guint32 n = 0; (parent = graph_parent(graph, id, n)); n++)
			if (bitset_has(commits, parent))
				bitset_add(commits, id);
	}
	return commits;
}

int
graph_compare(const Graph *graph, CommitId a, CommitId b)
{
	const GraphNode *left = graph_node(graph, a);
	const GraphNode *right = graph_node(graph, b);

	if (left->time != right->time)
		return left->time < right->time ? -1 : 1;
	if (left->level != right->level)
		return left->level < right->level ? -1 : 1;
	return memcmp(left->sha, right->sha, SHA_SIZE);
}

static int
compare_newest_first(gconstpointer a, gconstpointer b, gpointer graph)
{
	return graph_compare(graph, *(const CommitId *)b, *(const CommitId *)a);
}

void
graph_sort_newest_first(const Graph *graph, Ids *ids)
{
	g_array_sort_with_data(ids, compare_newest_first, (gpointer)graph);
}

const char *
sha_to_hex(const guint8 *sha, char hex[SHA_HEX_SIZE])
{
	return git_oid_tostr(hex, SHA_HEX_SIZE, (const git_oid *)sha);
}
