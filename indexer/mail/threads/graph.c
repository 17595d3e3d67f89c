#include "indexer/mail/threads/graph.h"

#include "common/text/dates.h"

#define NEW_TOPIC_AFTER ((gint64)30 * SECONDS_PER_DAY)
#define ACTIVE_FOR ((gint64)60 * SECONDS_PER_DAY)

/* Messages are numbered by position, and missing ones after them. */
typedef struct {
	ThreadNode **nodes;
	guint32 count, names;

	/* Node i names targets[first_target[i]] up to those of node i + 1. */
	guint32 *first_target, *targets;

	gboolean *starts_topic;
	gboolean *in_topic; /* it starts one, or descends from one that does */
} Graph;

void
thread_node_free(ThreadNode *node)
{
	g_free(node->message_id);
	g_strfreev(node->references);
	g_strfreev(node->lists);
	g_free(node->subject_key);
	g_free(node);
}

static void
graph_clear(Graph *graph)
{
	g_free(graph->first_target);
	g_free(graph->targets);
	g_free(graph->starts_topic);
	g_free(graph->in_topic);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Graph, graph_clear)

static int
compare_nodes(gconstpointer a, gconstpointer b)
{
	const ThreadNode *one = *(ThreadNode *const *)a;
	const ThreadNode *other = *(ThreadNode *const *)b;

	if (one->sent_at != other->sent_at)
		return one->sent_at < other->sent_at ? -1 : 1;
	if (one->is_reply != other->is_reply)
		return one->is_reply ? 1 : -1;
	return strcmp(one->message_id, other->message_id);
}

static void
number_references(Graph *graph)
{
	g_autoptr(GHashTable) numbers =
		g_hash_table_new(g_str_hash, g_str_equal);
	gsize total = 0;

	for (guint32 i = 0; i < graph->count; i++) {
		g_hash_table_insert(numbers, graph->nodes[i]->message_id,
				    GUINT_TO_POINTER(i));
		total += g_strv_length(graph->nodes[i]->references);
	}
	graph->names = graph->count;
	graph->first_target = g_new0(guint32, graph->count + 1);
	graph->targets = g_new0(guint32, total + 1);

	guint32 next = 0;
	for (guint32 i = 0; i < graph->count; i++) {
		for (char **name = graph->nodes[i]->references; *name; name++) {
			gpointer number = NULL;

			if (!g_hash_table_lookup_extended(numbers, *name, NULL,
							  &number)) {
				number = GUINT_TO_POINTER(graph->names++);
				g_hash_table_insert(numbers, *name, number);
			}
			graph->targets[next++] = GPOINTER_TO_UINT(number);
		}
		graph->first_target[i + 1] = next;
	}
}

static gboolean
starts_topic(const Graph *graph, guint32 i)
{
	const ThreadNode *node = graph->nodes[i];

	if (!node->references[0] || node->is_reply || node->has_version)
		return FALSE;

	guint32 number = graph->targets[graph->first_target[i + 1] - 1];
	if (number >= graph->count)
		return FALSE;

	const ThreadNode *parent = graph->nodes[number];
	return parent->sent_at != 0 &&
	       node->sent_at - parent->sent_at >= NEW_TOPIC_AFTER &&
	       !g_str_equal(node->subject_key, parent->subject_key);
}

/* Walks from each new topic down to everything that refers to it. */
static void
mark_topics(Graph *graph)
{
	guint32 edges = graph->first_target[graph->count];
	g_autofree guint32 *first_edge = g_new0(guint32, graph->names + 1);
	g_autofree guint32 *next_edge = g_new0(guint32, edges + 1);
	g_autofree guint32 *source = g_new0(guint32, edges + 1);
	g_autofree guint32 *stack = g_new(guint32, graph->count + 1);
	guint32 depth = 0;

	graph->starts_topic = g_new0(gboolean, graph->count + 1);
	graph->in_topic = g_new0(gboolean, graph->names + 1);

	/* The edges into each name are a chain, counted from 1. */
	for (guint32 i = 0, edge = 0; i < graph->count; i++) {
		while (edge < graph->first_target[i + 1]) {
			guint32 target = graph->targets[edge++];

			source[edge] = i;
			next_edge[edge] = first_edge[target];
			first_edge[target] = edge;
		}
		if (starts_topic(graph, i)) {
			graph->starts_topic[i] = graph->in_topic[i] = TRUE;
			stack[depth++] = i;
		}
	}
	while (depth > 0)
		for (guint32 edge = first_edge[stack[--depth]]; edge;
		     edge = next_edge[edge])
			if (!graph->in_topic[source[edge]]) {
				graph->in_topic[source[edge]] = TRUE;
				stack[depth++] = source[edge];
			}
}

/* Ancestors from before a new topic would tie it to the old thread again. */
static void
join_by_references(const Graph *graph, Disjoint *groups)
{
	for (guint32 i = 0; i < graph->count; i++) {
		if (graph->starts_topic[i])
			continue;
		for (guint32 edge = graph->first_target[i + 1];
		     edge > graph->first_target[i]; edge--) {
			guint32 target = graph->targets[edge - 1];

			disjoint_join(groups, i, target);
			if (graph->in_topic[target])
				break;
		}
	}
}

static gboolean
share_list(const ThreadNode *one, const ThreadNode *other)
{
	for (char **list = one->lists; *list; list++)
		if (g_strv_contains((const char *const *)other->lists, *list))
			return TRUE;
	return FALSE;
}

/* Goes through time, so that only earlier mail makes a thread active. */
static void
join_by_subject(const Graph *graph, Disjoint *groups)
{
	/* The openers of a topic are a chain, newest first, counted from 1. */
	g_autoptr(GHashTable) newest =
		g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autofree guint32 *older = g_new0(guint32, graph->count + 1);
	g_autofree gint64 *last_at = g_new0(gint64, graph->count + 1);

	for (guint32 i = 0; i < graph->count; i++) {
		ThreadNode *node = graph->nodes[i];

		if (thread_node_is_opener(node)) {
			older[i + 1] = GPOINTER_TO_UINT(
				g_hash_table_lookup(newest, &node->topic_hash));
			g_hash_table_insert(newest, &node->topic_hash,
					    GUINT_TO_POINTER(i + 1));
		}
		if (thread_node_is_headerless(node)) {
			guint32 opener = older[i + 1];

			while (opener &&
			       !share_list(node, graph->nodes[opener - 1]))
				opener = older[opener];
			if (opener &&
			    last_at[disjoint_find(groups, opener - 1)] >=
				    node->sent_at - ACTIVE_FOR)
				disjoint_join(groups, i, opener - 1);
		}
		last_at[disjoint_find(groups, i)] = node->sent_at;
	}
}

Disjoint *
thread_graph_group(GPtrArray *nodes)
{
	g_ptr_array_sort(nodes, compare_nodes);

	g_auto(Graph) graph = { .nodes = (ThreadNode **)nodes->pdata,
				.count = nodes->len };
	number_references(&graph);
	mark_topics(&graph);

	Disjoint *groups = disjoint_new(graph.names);
	join_by_references(&graph, groups);
	join_by_subject(&graph, groups);
	return groups;
}
