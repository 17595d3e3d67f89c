/*
 * common/db/db.h - statements and their results
 *
 * SQL is constant text and values travel as typed parameters. Both they and
 * the results are in PostgreSQL's binary format. A statement that a
 * connection runs twice is prepared. One thread at a time may use a Db.
 *
 * Failures are ANNALS_ERROR_UNAVAILABLE for a lost connection,
 * ANNALS_ERROR_LIMIT for a cancelled statement, ANNALS_ERROR_BUSY for a lock
 * that was not granted, and otherwise ANNALS_ERROR_DB.
 */
#pragma once

#include <glib.h>
#include <libpq-fe.h>

#define READER_ROLE "annals_reader"

/* It may read raw mail while addresses are shown, and never anything else. */
#define MAIL_ROLE "annals_mail"

typedef struct Db Db;

/* Takes over an open connection. */
Db *db_adopt(PGconn *connection);
void db_close(Db *db);

/* For what this header lacks: COPY, single-row mode. */
PGconn *db_connection(Db *db);

/* The Project whose database it leads to; NULL until that is set. */
void db_set_owner(Db *db, gpointer owner);
gpointer db_owner(const Db *db);

/*
 * The scope of a CacheKey, from a random stamp that this database holds. A
 * restored copy has the same stamps and may come to hold other rows, so each
 * owner's scopes differ. Given a scope, it returns the stamp.
 */
guint64 db_cache_scope(const Db *db, guint64 stamp);

/* For a connection whose session is not its own: see session.h. */
void db_never_prepare(Db *db);

/*
 * Stops the statement of a connection that is about to be closed. Takes over
 * "canceller", and does not wait: PQcancel() has no time limit.
 */
void db_cancel(PGcancel *canceller);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

typedef enum {
	DB_END,
	DB_BOOL,
	DB_INT,
	DB_TIME,
	DB_TEXT,
	DB_BYTES,
	DB_INTS,
	DB_LONGS,
	DB_TEXTS,
} DbType;

/* Borrows what it points to. Make one with the functions below. */
typedef struct {
	DbType type;
	gboolean is_null;
	gint64 number;
	const void *data;
	gsize count;
} DbParam;

/* The parameters of one statement, $1 first. Pass NULL for none. */
#define DB_PARAMS(...) ((const DbParam[]){ __VA_ARGS__, { .type = DB_END } })

DbParam db_bool(gboolean value);
DbParam db_int(gint64 value);			    /* int8 */
DbParam db_time(gint64 unix_seconds);		    /* timestamptz */
DbParam db_text(const char *utf8);		    /* NULL is SQL's NULL */
DbParam db_bytes(const void *data, gsize size);	    /* bytea */
DbParam db_ints(const guint32 *values, gsize n);    /* int4[] */
DbParam db_longs(const gint64 *values, gsize n);    /* int8[] */
DbParam db_texts(const char *const *utf8, gsize n); /* text[] */

/* SQL's NULL of the same type, unless "present". */
DbParam db_optional(gboolean present, DbParam value);

/* Appends the binary form of a value that is not NULL. */
void db_param_encode(const DbParam *param, GByteArray *out);

/* Runs one statement. The caller clears the result. */
PGresult *db_query(Db *db, const char *sql, const DbParam *params,
		   GError **error);

/* The same, where the rows do not matter. */
gboolean db_exec(Db *db, const char *sql, const DbParam *params,
		 GError **error);

/* Runs statements without parameters in one round trip, as for BEGIN or DDL. */
gboolean db_script(Db *db, const char *sql, GError **error);

/* Fails with the reason if "result", which may be NULL, is no success. */
gboolean db_check(Db *db, const PGresult *result, GError **error);

/* The SQLSTATE of the last statement that the server refused, or "". */
const char *db_last_sqlstate(const Db *db);

/*
 * Cells. A NULL reads as 0, FALSE or NULL; pointers are borrowed from the
 * result. Cast numeric, jsonb and the like in the statement.
 */
gboolean db_get_bool(const PGresult *rows, int row, int column);
gint64 db_get_int(const PGresult *rows, int row, int column); /* any width */
gint64 db_get_time(const PGresult *rows, int row, int column);
const char *db_get_text(const PGresult *rows, int row, int column);
const guint8 *db_get_bytes(const PGresult *rows, int row, int column,
			   gsize *size);

/* A text[] without its NULLs, for the caller to g_strfreev(). Never NULL. */
GStrv db_get_texts(const PGresult *rows, int row, int column);
