/*
 * indexer/mail/store/addresses.c - whether annals may read raw mail
 */
#include "common/db/ids.h"
#include "common/error.h"
#include "indexer/mail/store/rows.h"
#include "indexer/mail/store/upkeep.h"
#include "indexer/progress.h"

enum {
	ID = ARRIVAL_COLUMN_COUNT,
	SUBJECT,
	BODY,
	PATCHES
};

/* Only then do the originals of this parse fit the stored text. */
static gboolean
is_as_stored(const MailMessage *message, const PGresult *rows, int row)
{
	g_auto(GStrv) patches = db_get_texts(rows, row, PATCHES);

	if (!message || g_strv_length(patches) != message->patches->len)
		return FALSE;
	for (guint i = 0; patches[i]; i++)
		if (!g_str_equal(
			    patches[i],
			    ((MailPatch *)message->patches->pdata[i])->content))
			return FALSE;
	return g_str_equal(message->subject, db_get_text(rows, row, SUBJECT)) &&
	       g_str_equal(message->body, db_get_text(rows, row, BODY));
}

/* Counts in *left_out the messages that today's rules read differently. */
static gboolean
add_batch(Db *db, RuleBook *book, DbParam ids, guint *left_out, GError **error)
{
	static const char sql[] =
		"SELECT " ARRIVAL_COLUMNS("lists") ", id, subject, body,"
		"       ARRAY(SELECT content FROM patches p"
		"              WHERE p.message_id = r.id ORDER BY ord)"
		"  FROM raw_messages r"
		"  JOIN (SELECT id, subject, body FROM messages) m USING (id)"
		" WHERE id = ANY ($1)";
	g_autoptr(PGresult) rows = db_query(db, sql, DB_PARAMS(ids), error);
	g_autoptr(GPtrArray) arrivals = arrivals_new();
	g_autoptr(GPtrArray) unchanged = g_ptr_array_new();

	if (!rows)
		return FALSE;
	for (int row = 0; row < PQntuples(rows); row++)
		arrivals_add_row(arrivals, book, rows, row)->id =
			(guint32)db_get_int(rows, row, ID);
	arrivals_prepare(arrivals);
	for (guint i = 0; i < arrivals->len; i++) {
		Arrival *arrival = arrivals->pdata[i];

		if (is_as_stored(arrival->message, rows, (int)i))
			g_ptr_array_add(unchanged, arrival);
	}
	*left_out += arrivals->len - unchanged->len;
	progress_advance(arrivals->len);
	return rows_copy_redactions(db, unchanged, error);
}

/* Each batch is kept, so a killed run goes on where it stopped. */
static gboolean
add_missing_redactions(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT id, raw_size FROM messages m WHERE NOT EXISTS"
		" (SELECT FROM redactions WHERE message_id = m.id) ORDER BY id";
	g_autoptr(PGresult) rows = db_query(db, sql, NULL, error);
	g_autoptr(RuleBook) book = rows ? rule_book_open(db, error) : NULL;
	int count = PQntuples(rows);
	gboolean done = TRUE;
	guint left_out = 0;

	if (!book || count == 0)
		return book != NULL;
	progress_start("reading addresses", (guint64)count);
	for (int row = 0; done && row < count;) {
		g_autoptr(Ids) batch = ids_new();

		for (gsize bytes = 0; row < count && bytes < BATCH_BYTES &&
				      batch->len < BATCH_MESSAGES;
		     row++) {
			ids_add(batch, (guint32)db_get_int(rows, row, 0));
			bytes += (gsize)db_get_int(rows, row, 1);
		}
		done = add_batch(db, book, ids_param(batch), &left_out, error);
	}
	progress_finish();
	if (done && left_out > 0)
		progress_warn(
			"messages that were stored by older rules, and get their addresses back only after \"annals-index sync --reparse\": %u",
			left_out);
	return done;
}

static gboolean
check_role(Db *db, GError **error)
{
	g_autoptr(PGresult) rows = db_query(
		db, "SELECT FROM pg_roles WHERE rolname = '" MAIL_ROLE "'",
		NULL, error);

	if (!rows || PQntuples(rows) > 0)
		return rows != NULL;
	return fail(error, ANNALS_ERROR_INVALID,
		    "there is no role " MAIL_ROLE
		    ", and this user may not create it\n"
		    "hint: Have an administrator run \"CREATE ROLE " MAIL_ROLE
		    " LOGIN\", then run this again.");
}

gboolean
mail_show_addresses(Db *db, GError **error)
{
	static const char sql[] =
		"GRANT EXECUTE ON FUNCTION raw_mail TO " MAIL_ROLE
		";"
		"GRANT USAGE ON SCHEMA annals_private TO " MAIL_ROLE;

	return check_role(db, error) && add_missing_redactions(db, error) &&
	       db_script(db, sql, error);
}

gboolean
mail_hide_addresses(Db *db, GError **error)
{
	static const char sql[] =
		"DO $$ BEGIN"
		"  REVOKE EXECUTE ON FUNCTION raw_mail FROM " MAIL_ROLE
		";"
		"  REVOKE USAGE ON SCHEMA annals_private FROM " MAIL_ROLE
		";"
		" EXCEPTION WHEN undefined_object THEN END $$";

	return db_script(db, sql, error);
}
