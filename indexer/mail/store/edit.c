/*
 * indexer/mail/store/edit.c - the changes to mail that is stored already
 */
#include "indexer/mail/store/edit.h"
#include "indexer/mail/index/index.h"
#include "indexer/mail/store/rows.h"

MailEdit
mail_edit(Db *db)
{
	return (MailEdit){
		.db = db,
		.threads = thread_set_new(),
		.senders = ids_new(),
		.old_threads = g_hash_table_new(NULL, NULL),
		.patch_ids = g_hash_table_new_full(g_str_hash, g_str_equal,
						   g_free, NULL),
	};
}

void
mail_edit_clear(MailEdit *edit)
{
	thread_set_free(edit->threads);
	g_array_unref(edit->senders);
	g_hash_table_unref(edit->old_threads);
	g_hash_table_unref(edit->patch_ids);
}

static gboolean
erase_patches(MailEdit *edit, const Ids *messages, GError **error)
{
	g_autoptr(PGresult) rows =
		db_query(edit->db,
			 "DELETE FROM patches WHERE message_id = ANY ($1)"
			 " RETURNING id, message_id, filename",
			 DB_PARAMS(ids_param(messages)), error);

	for (int row = 0; rows && row < PQntuples(rows); row++)
		g_hash_table_insert(edit->patch_ids,
				    patch_key((guint32)db_get_int(rows, row, 1),
					      db_get_text(rows, row, 2)),
				    GUINT_TO_POINTER(db_get_int(rows, row, 0)));
	return rows != NULL;
}

static gboolean
erase_messages(MailEdit *edit, const Ids *messages, GError **error)
{
	static const char sql[] =
		"WITH files AS (DELETE FROM attachments WHERE message_id = ANY ($1)),"
		" redacted AS (DELETE FROM redactions WHERE message_id = ANY ($1)),"
		" missing AS (DELETE FROM missing_messages WHERE referrer = ANY ($1)),"
		" mentions AS (DELETE FROM message_anchors"
		"               WHERE message_id = ANY ($1) RETURNING kind, value),"
		" targets AS (DELETE FROM anchor_targets t"
		"   WHERE (kind, value) IN (SELECT * FROM mentions) AND NOT EXISTS"
		"     (SELECT FROM message_anchors a"
		"       WHERE a.value = t.value AND a.kind = t.kind"
		"         AND a.message_id <> ALL ($1)))"
		" DELETE FROM messages WHERE id = ANY ($1)"
		" RETURNING id, thread_id, sender_id";
	g_autoptr(PGresult) rows =
		db_query(edit->db, sql, DB_PARAMS(ids_param(messages)), error);
	if (!rows)
		return FALSE;

	ids_add_column(edit->threads->seeds, rows, 1);
	ids_add_column(edit->senders, rows, 2);
	for (int row = 0; row < PQntuples(rows); row++)
		g_hash_table_insert(edit->old_threads,
				    GUINT_TO_POINTER(db_get_int(rows, row, 0)),
				    GUINT_TO_POINTER(db_get_int(rows, row, 1)));
	return TRUE;
}

/*
 * A new topic answers a message of another thread, and is one only while that
 * is stored. Its earlier ancestors have no bearing on it.
 */
static gboolean
seed_referrers(MailEdit *edit, const Ids *messages, GError **error)
{
	static const char sql[] =
		"SELECT DISTINCT thread_id FROM messages WHERE parent_message_id ="
		" ANY (ARRAY(SELECT message_id FROM messages WHERE id = ANY ($1)))";

	return ids_query(edit->threads->seeds, edit->db, sql,
			 DB_PARAMS(ids_param(messages)), error);
}

gboolean
mail_edit_erase(MailEdit *edit, Ids *messages, GError **error)
{
	if (messages->len == 0)
		return TRUE;
	ids_sort(messages);
	if (edit->rebuilding)
		return erase_patches(edit, messages, error) &&
		       erase_messages(edit, messages, error);
	return seed_referrers(edit, messages, error) &&
	       erase_patches(edit, messages, error) &&
	       erase_messages(edit, messages, error) &&
	       db_exec(edit->db, "DELETE FROM raw_messages WHERE id = ANY ($1)",
		       DB_PARAMS(ids_param(messages)), error) &&
	       word_index_remove(edit->db, messages, error) &&
	       patch_index_remove(edit->db, messages, error);
}

gboolean
mail_edit_cross_post(MailEdit *edit, const Ids *messages, const char *list,
		     GError **error)
{
	static const char sql[] =
		"WITH raw AS (UPDATE raw_messages SET lists = lists || $2"
		"              WHERE id = ANY ($1))"
		" UPDATE messages SET lists = lists || $2 WHERE id = ANY ($1)"
		" RETURNING thread_id";

	return messages->len == 0 ||
	       ids_query(edit->threads->seeds, edit->db, sql,
			 DB_PARAMS(ids_param(messages), db_text(list)), error);
}

gboolean
mail_edit_leave_list(MailEdit *edit, const Ids *messages, const char *list,
		     GError **error)
{
	static const char sql[] =
		"WITH raw AS (UPDATE raw_messages SET lists = array_remove(lists, $2)"
		"              WHERE id = ANY ($1) RETURNING id, lists)"
		" UPDATE messages m SET lists = raw.lists, list = raw.lists[1]"
		"   FROM raw WHERE m.id = raw.id RETURNING thread_id";

	return messages->len == 0 ||
	       ids_query(edit->threads->seeds, edit->db, sql,
			 DB_PARAMS(ids_param(messages), db_text(list)), error);
}
