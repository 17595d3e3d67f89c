#include "query/mail/reply_tree.h"

#include "query/mail/columns.h"

typedef struct Node {
	guint32 id;
	gboolean is_placed;
	struct Node *parent, *first_reply, *next_reply;
} Node;

/* The rows are by date, and so are the replies to each node. */
static Node *
link_nodes(const PGresult *rows)
{
	int count = PQntuples(rows);
	Node *nodes = g_new0(Node, count);
	g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);

	for (int row = 0; row < count; row++)
		g_hash_table_insert(named, (gpointer)db_get_text(rows, row, 1),
				    &nodes[row]);
	for (int row = count; row-- > 0;) {
		const char *parent = db_get_text(rows, row, 2);
		Node *node = &nodes[row];

		node->id = (guint32)db_get_int(rows, row, 0);
		node->parent =
			parent ? g_hash_table_lookup(named, parent) : NULL;
		if (node->parent) {
			node->next_reply = node->parent->first_reply;
			node->parent->first_reply = node;
		}
	}
	return nodes;
}

/* Without recursion, since a thread may be one long chain. */
static void
place_subtree(ReplyTree *tree, Node *node)
{
	for (int depth = 0; depth >= 0;) {
		Node *reply = node->first_reply;

		if (!node->is_placed) {
			node->is_placed = TRUE;
			ids_add(tree->messages, node->id);
			ids_add(tree->depths, (guint32)depth);
		}
		if (!reply) {
			node = node->parent;
			depth--;
			continue;
		}
		node->first_reply = reply->next_reply;
		if (!reply->is_placed) {
			node = reply;
			depth++;
		}
	}
}

gboolean
reply_tree_load(ReplyTree *tree, Db *db, gint64 until, guint32 thread,
		GError **error)
{
	static const char sql[] =
		"SELECT id, message_id, parent_message_id FROM messages m"
		" WHERE sent_at < $1 AND thread_id = $2 ORDER BY " SQL_DATE_ORDER;
	g_autoptr(PGresult) rows = db_query(
		db, sql, DB_PARAMS(db_time(until), db_int(thread)), error);

	if (!rows)
		return FALSE;

	g_autofree Node *nodes = link_nodes(rows);

	*tree = (ReplyTree){ ids_new(), ids_new() };
	for (int row = 0; row < PQntuples(rows); row++)
		if (!nodes[row].parent)
			place_subtree(tree, &nodes[row]);

	/* Headers can also form a loop. */
	for (int row = 0; row < PQntuples(rows); row++)
		if (!nodes[row].is_placed)
			place_subtree(tree, &nodes[row]);
	return TRUE;
}

void
reply_tree_clear(ReplyTree *tree)
{
	g_clear_pointer(&tree->messages, g_array_unref);
	g_clear_pointer(&tree->depths, g_array_unref);
}
