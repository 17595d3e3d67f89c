/*
 * query/mail/raw.c - mail with its addresses
 */
#include "query/mail/raw.h"

#include "common/error.h"
#include "common/mail/raw.h"
#include "common/mail/redact.h"

#define INSUFFICIENT_PRIVILEGE "42501"

gboolean
addresses_are_shown(Db *db, gboolean *shown, GError **error)
{
	g_autoptr(PGresult) row =
		db_query(db, "SELECT addresses_are_shown()", NULL, error);

	*shown = row && db_get_bool(row, 0, 0);
	return row != NULL;
}

gboolean
addresses_check_shown(Db *db, GError **error)
{
	gboolean shown;

	return addresses_are_shown(db, &shown, error) &&
	       (shown ||
		fail(error, ANNALS_ERROR_FORBIDDEN,
		     "this project's addresses are hidden, so its mail cannot be given as it was sent\n"
		     "hint: Its operator can run \"annals-index mail addresses show\". Until then, get_patch with raw gives a patch without its addresses."));
}

static PGresult *
select_mail(ToolCall *call, const Ids *messages, RawExtent extent,
	    GError **error)
{
	static const char sql[] =
		"SELECT m.id, address, originals, packed"
		"  FROM unnest($1) WITH ORDINALITY wanted(id, place)"
		"  LEFT JOIN annals_private.raw_mail($1, $2) m USING (id) ORDER BY place";
	DbPool *pool = project_pool(call->project, POOL_MAIL);
	Db *db = db_pool_take(pool, error);

	if (!db)
		return NULL;

	PGresult *rows = db_query(db, sql,
				  DB_PARAMS(ids_param(messages),
					    db_bool(extent == RAW_WITH_BYTES)),
				  error);

	if (rows) {
		db_pool_return(pool, db);
		return rows;
	}
	if (g_str_equal(db_last_sqlstate(db), INSUFFICIENT_PRIVILEGE)) {
		g_clear_error(error);
		g_set_error_literal(
			error, ANNALS_ERROR, ANNALS_ERROR_FORBIDDEN,
			"the database refuses raw mail to this role\n"
			"hint: Have ANNALS_MAIL_DATABASE_URL name " MAIL_ROLE
			", and run \"annals-index mail addresses show\".");
	}

	/* If it was dead, so are the others, and the call will be run again. */
	db_pool_discard(pool, db);
	db_pool_close_idle(pool);
	return NULL;
}

static void
raw_mail_free(gpointer data)
{
	RawMail *mail = data;

	g_free(mail->address);
	g_strfreev(mail->originals);
	g_bytes_unref(mail->bytes);
	g_free(mail);
}

GPtrArray *
raw_mail_load(ToolCall *call, const Ids *messages, RawExtent extent,
	      GError **error)
{
	g_autoptr(PGresult) rows = select_mail(call, messages, extent, error);
	g_autoptr(GPtrArray) all =
		g_ptr_array_new_with_free_func(raw_mail_free);

	for (int row = 0; rows && row < PQntuples(rows); row++) {
		if (PQgetisnull(rows, row, 0))
			return fail_null(
				error, ANNALS_ERROR_NOT_FOUND,
				"a message was erased during the call\n"
				"hint: Ask again.");

		RawMail *mail = g_new(RawMail, 1);

		*mail = (RawMail){ g_strdup(db_get_text(rows, row, 1)),
				   db_get_texts(rows, row, 2),
				   raw_unpack(rows, row, 3) };
		g_ptr_array_add(all, mail);
		if (extent == RAW_WITH_BYTES && !mail->bytes)
			return fail_null(
				error, ANNALS_ERROR_DAMAGED,
				"the raw copy of a message is damaged\n"
				"hint: \"annals-index mail reparse\" names it.");
	}
	return rows ? g_steal_pointer(&all) : NULL;
}

Span
raw_mail_span(const RawMail *mail)
{
	return (Span){ g_bytes_get_data(mail->bytes, NULL),
		       g_bytes_get_size(mail->bytes) };
}

GString *
raw_mail_unredact(const RawMail *mail, guint which, Span stored, GError **error)
{
	const char *const *originals = (const char *const *)mail->originals;

	for (; *originals && which > 0; originals++)
		which -= **originals == '\0';

	GString *text = unredact(stored, originals);

	return text ? text :
		      fail_null(
			      error, ANNALS_ERROR_INVALID,
			      "a message was stored by older rules, so its addresses cannot be put back\n"
			      "hint: Run \"annals-index sync --reparse\".");
}
