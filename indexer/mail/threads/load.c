/*
 * indexer/mail/threads/load.c - finding the threads that a change touches
 */
#include "indexer/mail/threads/set.h"

#define SELECT_NODES                                                           \
	"SELECT id, thread_id, message_id, references_ids, lists, sent_at,"    \
	"       subject_key, topic_hash, is_reply,"                            \
	"       subject_version IS NOT NULL"                                   \
	"  FROM messages"

/* What the nodes of one round lead to. */
typedef struct {
	GPtrArray *names;	/* that may be stored */
	GPtrArray *lower_names; /* that other mail may be missing */
	GArray *opener_topics, *headerless_topics;
	Ids *threads;
} Leads;

ThreadSet *
thread_set_new(void)
{
	ThreadSet *set = g_new(ThreadSet, 1);

	*set = (ThreadSet){
		g_ptr_array_new_with_free_func(
			(GDestroyNotify)thread_node_free),
		g_hash_table_new(g_str_hash, g_str_equal),
		ids_new(),
	};
	return set;
}

void
thread_set_free(ThreadSet *set)
{
	g_hash_table_unref(set->names);
	g_ptr_array_unref(set->nodes);
	g_array_unref(set->seeds);
	g_free(set);
}

void
thread_set_add(ThreadSet *set, ThreadNode *node)
{
	g_ptr_array_add(set->nodes, node);
	g_hash_table_add(set->names, node->message_id);
}

static gboolean
load_nodes(ThreadSet *set, Db *db, const char *sql, const DbParam *params,
	   GError **error)
{
	g_autoptr(PGresult) rows = db_query(db, sql, params, error);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		ThreadNode *node = g_new(ThreadNode, 1);

		*node = (ThreadNode){
			.id = (guint32)db_get_int(rows, row, 0),
			.thread_id = (guint32)db_get_int(rows, row, 1),
			.message_id = g_strdup(db_get_text(rows, row, 2)),
			.references = db_get_texts(rows, row, 3),
			.lists = db_get_texts(rows, row, 4),
			.sent_at = db_get_time(rows, row, 5),
			.subject_key = g_strdup(db_get_text(rows, row, 6)),
			.topic_hash = db_get_int(rows, row, 7),
			.is_reply = db_get_bool(rows, row, 8),
			.has_version = db_get_bool(rows, row, 9),
		};
		thread_set_add(set, node);
	}
	return rows != NULL;
}

gboolean
thread_set_load_all(ThreadSet *set, Db *db, GError **error)
{
	return load_nodes(set, db, SELECT_NODES, NULL, error);
}

static Leads
leads_new(void)
{
	return (Leads){
		g_ptr_array_new(),
		g_ptr_array_new_with_free_func(g_free),
		g_array_new(FALSE, FALSE, sizeof(gint64)),
		g_array_new(FALSE, FALSE, sizeof(gint64)),
		ids_new(),
	};
}

static void
leads_clear(Leads *leads)
{
	g_ptr_array_unref(leads->names);
	g_ptr_array_unref(leads->lower_names);
	g_array_unref(leads->opener_topics);
	g_array_unref(leads->headerless_topics);
	g_array_unref(leads->threads);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Leads, leads_clear)

static void
follow_node(Leads *leads, const ThreadSet *set, const ThreadNode *node,
	    GHashTable *asked)
{
	if (node->is_arriving) {
		g_ptr_array_add(leads->lower_names,
				g_ascii_strdown(node->message_id, -1));
		if (node->thread_id)
			ids_add(leads->threads, node->thread_id);
	}
	for (char **name = node->references; *name; name++)
		if (!g_hash_table_contains(set->names, *name) &&
		    g_hash_table_add(asked, *name)) {
			g_ptr_array_add(leads->names, *name);
			g_ptr_array_add(leads->lower_names,
					g_ascii_strdown(*name, -1));
		}
	if (thread_node_is_headerless(node))
		g_array_append_val(leads->opener_topics, node->topic_hash);
	if (thread_node_is_opener(node))
		g_array_append_val(leads->headerless_topics, node->topic_hash);
}

static gboolean
load_leads(ThreadSet *set, Db *db, const Leads *leads, const Ids *loaded,
	   GError **error)
{
	static const char sql[] = SELECT_NODES
		" WHERE thread_id = ANY (ARRAY("
		"   SELECT thread_id FROM messages WHERE message_id = ANY ($1)"
		"   UNION SELECT thread_id FROM messages WHERE id = ANY (ARRAY("
		"     SELECT referrer FROM missing_messages"
		"      WHERE name = ANY ($2)))"
		"   UNION SELECT thread_id FROM messages"
		"    WHERE topic_hash = ANY ($3)"
		"      AND (NOT is_reply OR parent_message_id IS NULL)"
		"   UNION SELECT thread_id FROM messages"
		"    WHERE topic_hash = ANY ($4)"
		"      AND is_reply AND parent_message_id IS NULL"
		"   UNION SELECT unnest($5)"
		"   EXCEPT SELECT unnest($6)))";

	return load_nodes(set, db, sql,
			  DB_PARAMS(texts_param(leads->names),
				    texts_param(leads->lower_names),
				    longs_param(leads->opener_topics),
				    longs_param(leads->headerless_topics),
				    ids_param(leads->threads),
				    ids_param(loaded)),
			  error);
}

gboolean
thread_set_complete(ThreadSet *set, Db *db, GError **error)
{
	g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(Ids) loaded = ids_new();
	guint followed = 0;

	do {
		g_auto(Leads) leads = leads_new();

		g_array_append_vals(leads.threads, set->seeds->data,
				    set->seeds->len);
		for (; followed < set->nodes->len; followed++) {
			const ThreadNode *node = set->nodes->pdata[followed];

			follow_node(&leads, set, node, asked);
			if (!node->is_arriving)
				ids_add(loaded, node->thread_id);
		}
		ids_sort(loaded);
		if (!load_leads(set, db, &leads, loaded, error))
			return FALSE;
	} while (followed < set->nodes->len);
	return TRUE;
}
