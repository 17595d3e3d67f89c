/*
 * indexer/mail/store/store.c - storing a batch, with all that follows from it
 */
#include "indexer/links/links.h"
#include "indexer/mail/authors/authors.h"
#include "indexer/mail/index/index.h"
#include "indexer/mail/store/edit.h"
#include "indexer/mail/store/rows.h"
#include "indexer/mail/transaction.h"

static int
compare_arrivals(gconstpointer a, gconstpointer b)
{
	guint32 one = (*(Arrival *const *)a)->id;
	guint32 other = (*(Arrival *const *)b)->id;

	return (one > other) - (one < other);
}

/* Erases what is replaced, and gives the new their ids. */
static gboolean
make_room(MailEdit *edit, GPtrArray *stored, GError **error)
{
	g_autoptr(Ids) replaced = ids_new();
	guint32 fresh = 0;

	for (guint i = 0; i < stored->len; i++) {
		const Arrival *arrival = stored->pdata[i];

		if (arrival->fate == ARRIVAL_REPLACES)
			ids_add(replaced, arrival->id);
	}
	if (!mail_take_ids(edit->db, "messages", stored->len - replaced->len,
			   &fresh, error))
		return FALSE;

	for (guint i = 0; i < stored->len; i++) {
		Arrival *arrival = stored->pdata[i];

		if (arrival->fate == ARRIVAL_NEW)
			arrival->id = fresh++;
	}
	g_ptr_array_sort(stored, compare_arrivals);
	return mail_edit_erase(edit, replaced, error);
}

static gboolean
find_authors(Db *db, const GPtrArray *parsed, GPtrArray *new_addresses,
	     GError **error)
{
	g_autofree Authorship *found = g_new0(Authorship, parsed->len + 1);

	for (guint i = 0; i < parsed->len; i++) {
		const MailMessage *message =
			((Arrival *)parsed->pdata[i])->message;

		found[i].identity =
			(Identity){ message->from_name, message->from_address };
		found[i].sent_at = message->sent_at;
	}
	if (!authors_add(db, found, parsed->len, new_addresses, error))
		return FALSE;

	for (guint i = 0; i < parsed->len; i++) {
		Arrival *arrival = parsed->pdata[i];

		arrival->sender_id = found[i].sender_id;
		arrival->author_id = found[i].author_id;
	}
	return TRUE;
}

static void
remove_references(GStrv references, GHashTable *unwanted)
{
	char **kept = references;

	for (char **name = references; *name; name++)
		if (g_hash_table_contains(unwanted, *name))
			g_free(*name);
		else
			*kept++ = *name;
	*kept = NULL;
}

/*
 * Old mailers copied addresses into References, which would join every reply
 * to one person. The parser can tell only those that the message itself has.
 */
static gboolean
drop_known_addresses(Db *db, const GPtrArray *parsed, GError **error)
{
	static const char sql[] =
		"SELECT name FROM unnest($1) wanted(name) WHERE EXISTS"
		" (SELECT FROM senders"
		"   WHERE address = lower(wanted.name COLLATE \"C\"))";
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	guint count = 0;

	for (guint i = 0; i < parsed->len; i++)
		for (char **name =
			     ((Arrival *)parsed->pdata[i])->message->references;
		     *name; name++)
			g_hash_table_add(names, *name);
	for (guint i = 0; i < parsed->len; i++)
		g_hash_table_remove(names,
				    ((Arrival *)parsed->pdata[i])->message_id);
	if (g_hash_table_size(names) == 0)
		return TRUE;

	g_autofree const char **all =
		(const char **)g_hash_table_get_keys_as_array(names, &count);
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(db_texts(all, count)), error);
	if (!rows)
		return FALSE;

	g_hash_table_remove_all(names);
	for (int row = 0; row < PQntuples(rows); row++)
		g_hash_table_add(names, (gpointer)db_get_text(rows, row, 0));
	for (guint i = 0; PQntuples(rows) > 0 && i < parsed->len; i++)
		remove_references(
			((Arrival *)parsed->pdata[i])->message->references,
			names);
	return TRUE;
}

/* The same for stored mail, when an address turns out to be one. */
static gboolean
drop_new_addresses(MailEdit *edit, const GPtrArray *addresses, GError **error)
{
	static const char sql[] =
		"UPDATE messages SET (references_ids, parent_message_id) ="
		"  (SELECT kept, kept[cardinality(kept)] FROM (SELECT ARRAY("
		"     SELECT name"
		"       FROM unnest(references_ids) WITH ORDINALITY r(name, n)"
		"      WHERE lower(name) <> ALL ($1) ORDER BY n) AS kept) k)"
		" WHERE id = ANY ($2) RETURNING thread_id";
	g_autoptr(Ids) referrers = ids_new();

	/* Even an update of no rows would run the table's triggers. */
	if (addresses->len > 0 &&
	    !ids_query(
		    referrers, edit->db,
		    "SELECT referrer FROM missing_messages WHERE name = ANY ($1)",
		    DB_PARAMS(texts_param(addresses)), error))
		return FALSE;
	return referrers->len == 0 ||
	       ids_query(
		       edit->threads->seeds, edit->db, sql,
		       DB_PARAMS(texts_param(addresses), ids_param(referrers)),
		       error);
}

static ThreadNode *
node_of(const MailEdit *edit, const Arrival *arrival)
{
	const MailMessage *message = arrival->message;
	ThreadNode *node = g_new(ThreadNode, 1);

	*node = (ThreadNode){
		.id = arrival->id,
		.thread_id = GPOINTER_TO_UINT(g_hash_table_lookup(
			edit->old_threads, GUINT_TO_POINTER(arrival->id))),
		.is_arriving = TRUE,
		.message_id = g_strdup(arrival->message_id),
		.references = g_strdupv(message->references),
		.lists = g_strdupv(arrival->provenance->lists),
		.sent_at = message->sent_at,
		.subject_key = g_strdup(message->subject_key),
		.topic_hash = topic_hash(message),
		.is_reply = message->is_reply,
		.has_version = message->subject_version != NULL,
	};
	return node;
}

static gboolean
find_threads(MailEdit *edit, const GPtrArray *parsed, GError **error)
{
	g_autofree ThreadNode **nodes = g_new(ThreadNode *, parsed->len + 1);

	for (guint i = 0; i < parsed->len; i++) {
		nodes[i] = node_of(edit, parsed->pdata[i]);
		thread_set_add(edit->threads, nodes[i]);
	}
	ids_sort(edit->threads->seeds);
	if (!thread_set_complete(edit->threads, edit->db, error))
		return FALSE;

	g_autofree Disjoint *groups = thread_graph_group(edit->threads->nodes);
	if (!thread_set_assign(edit->threads, groups, edit->db, error))
		return FALSE;
	for (guint i = 0; i < parsed->len; i++)
		((Arrival *)parsed->pdata[i])->thread_id =
			nodes[i]->next_thread_id;
	return TRUE;
}

static gboolean
index_messages(Db *db, const GPtrArray *parsed, GError **error)
{
	g_autofree IndexEntry *entries = g_new0(IndexEntry, parsed->len + 1);
	g_autoptr(Ids) ids = ids_new();

	if (parsed->len == 0)
		return TRUE;
	for (guint i = 0; i < parsed->len; i++) {
		const Arrival *arrival = parsed->pdata[i];

		entries[i] = (IndexEntry){ arrival->id, arrival->message,
					   &arrival->counts };
		ids_add(ids, arrival->id);
	}
	return word_index_add(db, entries, parsed->len, error) &&
	       patch_index_add(db, entries, parsed->len, error) &&
	       links_resolve_anchors(db, ids, error);
}

gboolean
mail_reindex(Db *db, Arrival *arrival, GError **error)
{
	g_autoptr(GPtrArray) parsed = g_ptr_array_new();
	g_autoptr(PGresult) found =
		db_query(db, "SELECT FROM messages WHERE id = $1",
			 DB_PARAMS(db_int(arrival->id)), error);

	if (!found || PQntuples(found) == 0 || !arrival->message)
		return found != NULL;
	g_ptr_array_add(parsed, arrival);
	return index_messages(db, parsed, error);
}

gboolean
mail_edit_store(MailEdit *edit, const GPtrArray *arrivals, GError **error)
{
	g_autoptr(GPtrArray) stored = g_ptr_array_new();
	g_autoptr(GPtrArray) parsed = g_ptr_array_new();
	g_autoptr(GPtrArray) new_addresses = g_ptr_array_new();
	Db *db = edit->db;

	for (guint i = 0; arrivals && i < arrivals->len; i++)
		if (arrival_is_stored(arrivals->pdata[i]))
			g_ptr_array_add(stored, arrivals->pdata[i]);
	if (!make_room(edit, stored, error))
		return FALSE;

	for (guint i = 0; i < stored->len; i++) {
		Arrival *arrival = stored->pdata[i];

		if (arrival->message)
			g_ptr_array_add(parsed, arrival);
	}
	if (stored->len == 0 && edit->threads->seeds->len == 0)
		return TRUE;

	return find_authors(db, parsed, new_addresses, error) &&
	       drop_known_addresses(db, parsed, error) &&
	       drop_new_addresses(edit, new_addresses, error) &&
	       find_threads(edit, parsed, error) &&
	       (edit->rebuilding ? rows_update_problems(db, stored, error) :
				   rows_copy_raw(db, stored, error)) &&
	       rows_copy_parsed(db, parsed, edit->patch_ids, error) &&
	       thread_set_save(edit->threads, db, error) &&
	       index_messages(db, parsed, error) &&
	       (edit->rebuilding || authors_subtract(db, edit->senders, error));
}
