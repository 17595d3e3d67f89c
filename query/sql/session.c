/*
 * query/sql/session.c - the transaction, the clock and the clean-up
 */
#include "query/sql/session.h"

#include "common/db/oids.h"
#include "common/error.h"
#include "common/project/reader.h"
#include "common/text/utf8.h"
#include "query/sql/hints.h"
#include "query/sql/masks.h"
#include "query/sql/meter.h"

/* By our own clock, should the server not keep to its timeout. */
#define MAX_SESSION_TIME (15 * G_TIME_SPAN_SECOND)

#define MAX_ERROR_CHARS 16384

#define TIMEOUT_SECONDS "10"
#define TIME_LIMIT "A statement may take " TIMEOUT_SECONDS " s. "

/* The role's defaults may be missing, so nothing here relies on them. */
/* clang-format off */
#define SQL_BEGIN \
	"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;" \
	"SET LOCAL statement_timeout = '" TIMEOUT_SECONDS "s';" \
	"SET LOCAL standard_conforming_strings = on;" \
	"SET LOCAL client_encoding = UTF8;" \
	"SET LOCAL client_connection_check_interval = '1s';" \
	"SET LOCAL client_min_messages = error;" \
	"SET LOCAL jit = off;" \
	"SET LOCAL TimeZone = UTC;" \
	"SET LOCAL DateStyle = ISO;"
/* clang-format on */

struct SqlSession {
	ToolCall *call;
	PGconn *connection;
	const Masks *masks;
	gint64 deadline;
	const char *given; /* the statement, as the caller wrote it */
	Meter *meter;	   /* while a statement runs */
	PGresult *result;
};

SqlSession *
sql_session_begin(ToolCall *call, GError **error)
{
	/* Once there is a snapshot, SET TRANSACTION READ WRITE fails. */
	const char *sql =
		project_kind(call->project) == PROJECT_SQL ? SQL_BEGIN
			"SELECT" :
							     SQL_BEGIN
			"SET LOCAL search_path = annals, annals_store;" SQL_HOLD_HISTORY
			";SELECT";
	const Masks *masks = masks_get(call->project, error);

	if (!masks)
		return NULL;

	g_autoptr(SqlSession) session = g_new0(SqlSession, 1);
	session->call = call;
	session->connection = db_connection(call->db);
	session->masks = masks;
	session->deadline =
		MIN(call->deadline, call->started + MAX_SESSION_TIME);
	return db_script(call->db, sql, error) ? g_steal_pointer(&session) :
						 NULL;
}

gboolean
sql_session_send(SqlSession *session, const Statement *statement,
		 GError **error)
{
	const GPtrArray *texts = statement->parameters;
	g_autofree Oid *types = g_new(Oid, texts->len);

	for (guint i = 0; i < texts->len; i++)
		types[i] = OID_TEXT;

	/* In the extended protocol, the server refuses a second statement. */
	if (!PQsendQueryParams(
		    session->connection, statement->sql, (int)texts->len, types,
		    (const char *const *)texts->pdata, NULL, NULL, 0))
		return db_check(session->call->db, NULL, error);
	session->given = statement->given;
	PQsetSingleRowMode(session->connection);
	session->meter = meter_attach(session->connection, error);
	return session->meter != NULL;
}

/* An error can quote any cell, so it is masked before it is cut. */
static void
report(SqlSession *session, GError **error)
{
	const char *sqlstate =
		PQresultErrorField(session->result, PG_DIAG_SQLSTATE);
	const char *message = PQresultErrorMessage(session->result);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GError) failure = NULL;

	if (db_check(session->call->db, session->result, &failure)) {
		g_set_error(error, ANNALS_ERROR, ANNALS_ERROR_INVALID,
			    "COPY statements are not allowed");
		return;
	}
	if (failure->code == ANNALS_ERROR_UNAVAILABLE) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return;
	}

	/* Where time happened to run out says nothing, at great length. */
	gboolean is_late = failure->code == ANNALS_ERROR_LIMIT;
	const char *context = is_late ? strstr(message, "\nCONTEXT:") : NULL;
	const char *hint = sql_hint(sqlstate, session->given);

	utf8_append_filtered(text, message,
			     context ? (gsize)(context + 1 - message) :
				       strlen(message));
	masks_apply_to_message(session->masks, text);
	gsize kept = utf8_prefix_chars(text->str, text->len, MAX_ERROR_CHARS);
	if (kept < text->len)
		g_string_append(g_string_truncate(text, kept), "…\n");
	g_string_append_printf(text, "SQLSTATE: %s", sqlstate);
	if (hint)
		g_string_append_printf(text, "\nhint: %s%s",
				       is_late ? TIME_LIMIT : "", hint);
	json_put_text(session->call->audit, "sqlstate", sqlstate);

	/* The server says FATAL as it shuts down; another may take the call. */
	g_set_error_literal(error, ANNALS_ERROR,
			    g_str_has_prefix(sqlstate, "57P") ?
				    ANNALS_ERROR_UNAVAILABLE :
				    failure->code,
			    text->str);
}

/* The server's word that it is ready follows the last result. */
static void
finish_statement(SqlSession *session)
{
	if (meter_wait(session->meter, session->deadline) == METER_READY)
		PQclear(PQgetResult(session->connection));
}

SqlStep
sql_session_next(SqlSession *session, const PGresult **result, GError **error)
{
	g_clear_pointer(&session->result, PQclear);
	*result = NULL;

	MeterState state = meter_wait(session->meter, session->deadline);
	if (state == METER_OVERSIZED)
		return SQL_OVERSIZED;
	if (state == METER_LATE) {
		g_set_error(
			error, ANNALS_ERROR, ANNALS_ERROR_LIMIT,
			"the statement ran past the call's deadline\nhint: " TIME_LIMIT
			"%s",
			sql_hint(SQLSTATE_TIMEOUT, session->given));
		return SQL_FAILED;
	}

	*result = session->result = PQgetResult(session->connection);
	switch (PQresultStatus(session->result)) {
	case PGRES_SINGLE_TUPLE:
		return SQL_ROW;
	case PGRES_TUPLES_OK:
	case PGRES_COMMAND_OK:
	case PGRES_EMPTY_QUERY:
		finish_statement(session);
		return SQL_DONE;
	default:
		finish_statement(session);
		report(session, error);
		return SQL_FAILED;
	}
}

/*
 * Advisory locks and prepared statements outlive a rollback. A connection that
 * is left in a transaction is closed rather than used again.
 */
static void
clean_up(Db *db)
{
	if (db_script(db, "ROLLBACK", NULL) &&
	    !db_script(db, "DISCARD ALL", NULL))
		db_script(db, "BEGIN READ ONLY", NULL);
}

void
sql_session_end(SqlSession *session)
{
	PQclear(session->result);
	g_clear_pointer(&session->meter, meter_detach);
	if (PQtransactionStatus(session->connection) == PQTRANS_ACTIVE)
		db_cancel(PQgetCancel(session->connection));
	else
		clean_up(session->call->db);
	g_free(session);
}
