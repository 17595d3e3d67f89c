/*
 * indexer/mail/threads/save.c - giving threads their ids and their rows
 */
#include "indexer/db/copy.h"
#include "indexer/mail/threads/series.h"
#include "indexer/mail/threads/set.h"
#include "indexer/mail/transaction.h"

static gboolean
is_first_of_thread(GHashTable *seen, const ThreadNode *node)
{
	return node->thread_id &&
	       g_hash_table_add(seen, GUINT_TO_POINTER(node->thread_id));
}

gboolean
thread_set_assign(ThreadSet *set, Disjoint *groups, Db *db, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	ThreadNode **nodes = (ThreadNode **)set->nodes->pdata;
	guint count = set->nodes->len, unnamed = 0;
	guint32 fresh = 0;

	/* A group's first node holds its id. */
	for (guint i = 0; i < count; i++) {
		guint32 *id = &nodes[disjoint_find(groups, i)]->next_thread_id;

		if (is_first_of_thread(seen, nodes[i]) &&
		    (!*id || nodes[i]->thread_id < *id))
			*id = nodes[i]->thread_id;
	}
	for (guint i = 0; i < count; i++)
		if (disjoint_find(groups, i) == i && !nodes[i]->next_thread_id)
			unnamed++;
	if (!mail_take_ids(db, "threads", unnamed, &fresh, error))
		return FALSE;

	for (guint i = 0; i < count; i++) {
		guint32 id = nodes[disjoint_find(groups, i)]->next_thread_id;

		nodes[i]->next_thread_id = id ? id : fresh++;
	}
	return TRUE;
}

static gboolean
move_messages(const ThreadSet *set, Db *db, GError **error)
{
	static const char sql[] =
		"UPDATE messages m SET thread_id = moved.thread_id"
		"  FROM unnest($1, $2) moved(id, thread_id) WHERE m.id = moved.id";
	g_autoptr(Ids) messages = ids_new();
	g_autoptr(Ids) threads = ids_new();

	for (guint i = 0; i < set->nodes->len; i++) {
		const ThreadNode *node = set->nodes->pdata[i];

		if (!node->is_arriving &&
		    node->thread_id != node->next_thread_id) {
			ids_add(messages, node->id);
			ids_add(threads, node->next_thread_id);
		}
	}
	return messages->len == 0 ||
	       db_exec(db, sql,
		       DB_PARAMS(ids_param(messages), ids_param(threads)),
		       error);
}

static gboolean
save_successors(const ThreadSet *set, Db *db, GError **error)
{
	static const char sql[] =
		"WITH earlier AS ("
		"  UPDATE thread_successors s SET thread_id = gone.thread_id"
		"    FROM unnest($1, $2) gone(id, thread_id)"
		"   WHERE s.thread_id = gone.id)"
		" INSERT INTO thread_successors SELECT * FROM unnest($1, $2)"
		" ON CONFLICT (id) DO NOTHING";
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(Ids) gone = ids_new();
	g_autoptr(Ids) successors = ids_new();

	for (guint i = 0; i < set->nodes->len; i++) {
		const ThreadNode *node = set->nodes->pdata[i];

		if (is_first_of_thread(seen, node) &&
		    node->thread_id != node->next_thread_id) {
			ids_add(gone, node->thread_id);
			ids_add(successors, node->next_thread_id);
		}
	}
	return gone->len == 0 ||
	       db_exec(db, sql,
		       DB_PARAMS(ids_param(gone), ids_param(successors)),
		       error);
}

static gboolean
save_missing(const ThreadSet *set, Db *db, GError **error)
{
	g_autoptr(Copy) missing =
		copy_new("COPY missing_messages FROM STDIN (FORMAT binary)");
	g_autoptr(Ids) stored = ids_new();

	for (guint i = 0; i < set->nodes->len; i++) {
		const ThreadNode *node = set->nodes->pdata[i];

		if (!node->is_arriving)
			ids_add(stored, node->id);
		for (char **name = node->references; *name; name++) {
			if (g_hash_table_contains(set->names, *name))
				continue;

			g_autofree char *lower = g_ascii_strdown(*name, -1);
			copy_add(missing, DB_PARAMS(db_text(lower),
						    copy_int4(node->id)));
		}
	}
	return (stored->len == 0 ||
		db_exec(db,
			"DELETE FROM missing_messages WHERE referrer = ANY ($1)",
			DB_PARAMS(ids_param(stored)), error)) &&
	       copy_flush(missing, db, error);
}

/* "changed" are those of the threads that gained or lost messages. */
static gboolean
save_threads(Db *db, const Ids *threads, const Ids *changed, GError **error)
{
	static const char renew_sql[] =
		"INSERT INTO threads AS t (id, list, root_message_id, subject,"
		"  subject_key, started_at, last_at, message_count,"
		"  participant_count)"
		" SELECT * FROM unnest($1) id, thread_until(id, 'infinity')"
		" ON CONFLICT (id) DO UPDATE SET list = excluded.list,"
		"  root_message_id = excluded.root_message_id,"
		"  subject = excluded.subject,"
		"  subject_key = excluded.subject_key,"
		"  started_at = excluded.started_at, last_at = excluded.last_at,"
		"  message_count = excluded.message_count,"
		"  participant_count = excluded.participant_count,"
		"  content_version = t.content_version + (t.id = ANY ($2)"
		"    OR t.message_count <> excluded.message_count)::integer"
		" WHERE t.id = ANY ($2) OR (t.list, t.root_message_id, t.subject,"
		"    t.subject_key, t.started_at, t.last_at, t.message_count,"
		"    t.participant_count) <> (excluded.list, excluded.root_message_id,"
		"    excluded.subject, excluded.subject_key, excluded.started_at,"
		"    excluded.last_at, excluded.message_count,"
		"    excluded.participant_count)";

	return db_exec(db, renew_sql,
		       DB_PARAMS(ids_param(threads), ids_param(changed)),
		       error);
}

/* The set has every message of these threads, so it knows which have none. */
static gboolean
drop_emptied(const ThreadSet *set, Db *db, const Ids *threads, GError **error)
{
	static const char sql[] =
		"WITH emptied AS (DELETE FROM threads WHERE id = ANY ($1))"
		" DELETE FROM thread_successors WHERE thread_id = ANY ($1)";
	g_autoptr(Ids) kept = ids_new();
	g_autoptr(Ids) emptied = ids_new();

	for (guint i = 0; i < set->nodes->len; i++)
		ids_add(kept,
			((ThreadNode *)set->nodes->pdata[i])->next_thread_id);
	ids_sort(kept);
	for (guint i = 0; i < threads->len; i++) {
		guint32 id = ids_data(threads)[i];

		if (id != 0 && !ids_contain(kept, id))
			ids_add(emptied, id);
	}
	return emptied->len == 0 ||
	       db_exec(db, sql, DB_PARAMS(ids_param(emptied)), error);
}

gboolean
thread_set_save(ThreadSet *set, Db *db, GError **error)
{
	g_autoptr(Ids) threads = g_array_copy(set->seeds);
	g_autoptr(Ids) changed = ids_new();

	for (guint i = 0; i < set->nodes->len; i++) {
		const ThreadNode *node = set->nodes->pdata[i];

		if (node->thread_id != node->next_thread_id) {
			ids_add(changed, node->thread_id);
			ids_add(changed, node->next_thread_id);
		} else if (node->is_arriving) {
			ids_add(threads, node->thread_id);
		}
	}
	ids_sort(changed);
	g_array_append_vals(threads, changed->data, changed->len);
	ids_sort(threads);

	return move_messages(set, db, error) &&
	       save_successors(set, db, error) &&
	       save_missing(set, db, error) &&
	       save_threads(db, threads, changed, error) &&
	       drop_emptied(set, db, threads, error) &&
	       series_update(db, threads, error);
}
