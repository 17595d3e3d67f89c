/*
 * common/history/graph.h - commits, their times and their parents
 *
 * Parents have lower ids than their children, so a question of ancestry is one
 * pass over an array: a fraction of a millisecond for 100,000 commits.
 */
#pragma once

#include "common/bitset.h"
#include "common/history/store.h"

#define SHA_SIZE 20
#define SHA_HEX_SIZE 41

/* How many commits a row of history_graph holds. */
#define GRAPH_ROW_COMMITS 4096

typedef struct {
	gint64 time;	      /* of the commit */
	guint32 level;	      /* greater than any ancestor's */
	guint32 first_parent; /* an index into the graph's "parents" */
	guint32 parent_count;
	guint8 sha[SHA_SIZE];
} GraphNode;

typedef struct {
	Cached cached;
	GArray *nodes; /* by id */
	GArray *parents;
	gboolean has_merges;
} Graph;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, cached_unref)

/* Borrowed from the store. */
const Graph *store_graph(Store *store, GError **error);

/* A graph of the caller's own, to add to. */
Graph *graph_load(Store *store, GError **error);
CommitId graph_add(Graph *graph, const guint8 *sha, gint64 time,
		   const CommitId *parents, guint32 parent_count);

/* Packs the row that begins with "first". */
void graph_pack(GByteArray *out, const Graph *graph, CommitId first);

static inline CommitId
graph_last(const Graph *graph)
{
	return graph->nodes->len - 1;
}

static inline const GraphNode *
graph_node(const Graph *graph, CommitId commit)
{
	return &g_array_index(graph->nodes, GraphNode, commit);
}

/* The nth parent, from 0; or 0 if there are fewer. */
static inline CommitId
graph_parent(const Graph *graph, CommitId commit, guint32 n)
{
	const GraphNode *node = graph_node(graph, commit);

	return n < node->parent_count ?
		       ids_data(graph->parents)[node->first_parent + n] :
		       0;
}

/* Both include the commit itself. The caller frees the set. */
Bitset *graph_ancestors(const Graph *graph, CommitId commit);
Bitset *graph_descendants(const Graph *graph, CommitId commit);

/* Adds to a set the ancestors of all its members. */
void graph_add_ancestors(const Graph *graph, Bitset *commits);

/*
 * Negative if "a" is the older. It goes by time, but never by id, so that a
 * sync and a fresh build put commits in the same order.
 */
int graph_compare(const Graph *graph, CommitId a, CommitId b);

void graph_sort_newest_first(const Graph *graph, Ids *ids);

/* Writes a SHA or a blob's id, and returns "hex". */
const char *sha_to_hex(const guint8 *sha, char hex[SHA_HEX_SIZE]);
