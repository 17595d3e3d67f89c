/*
 * common/db/db.c - running statements
 */
#include "common/db/db.h"

#include "common/db/oids.h"
#include "common/error.h"

#define MAX_PARAMS 32

/* A cancel that is dropped only costs time: the server sees the hang-up. */
#define CANCEL_THREADS 2
#define MAX_CANCELS 64

struct Db {
	PGconn *connection;
	gpointer owner;
	GHashTable *statements; /* SQL to its prepared name, or NULL so far */
	guint prepared;
	gboolean never_prepares;
	char last_sqlstate[6];
};

/* The arrays that libpq wants. */
typedef struct {
	int count;
	Oid types[MAX_PARAMS];
	const char *values[MAX_PARAMS];
	int lengths[MAX_PARAMS];
	int formats[MAX_PARAMS];
} Binding;

static const Oid param_types[] = {
	[DB_BOOL] = OID_BOOL,	     [DB_INT] = OID_INT8,
	[DB_TIME] = OID_TIMESTAMPTZ, [DB_TEXT] = OID_TEXT,
	[DB_BYTES] = OID_BYTEA,	     [DB_INTS] = OID_INT4_ARRAY,
	[DB_LONGS] = OID_INT8_ARRAY, [DB_TEXTS] = OID_TEXT_ARRAY,
};

Db *
db_adopt(PGconn *connection)
{
	Db *db = g_new0(Db, 1);

	db->connection = connection;
	db->statements =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return db;
}

void
db_close(Db *db)
{
	PQfinish(db->connection);
	g_hash_table_unref(db->statements);
	g_free(db);
}

PGconn *
db_connection(Db *db)
{
	return db->connection;
}

void
db_set_owner(Db *db, gpointer owner)
{
	db->owner = owner;
}

gpointer
db_owner(const Db *db)
{
	return db->owner;
}

/* Owners are never freed, and an odd factor maps no two addresses to one. */
guint64
db_cache_scope(const Db *db, guint64 stamp)
{
	return stamp ^ (guint64)(guintptr)db->owner * 0x9e3779b97f4a7c15u;
}

void
db_never_prepare(Db *db)
{
	db->never_prepares = TRUE;
}

static void
send_cancel(gpointer canceller, G_GNUC_UNUSED gpointer unused)
{
	char ignored[256];

	PQcancel(canceller, ignored, sizeof ignored);
	PQfreeCancel(canceller);
}

void
db_cancel(PGcancel *canceller)
{
	static GThreadPool *senders;

	if (g_once_init_enter(&senders))
		g_once_init_leave(&senders, g_thread_pool_new(send_cancel, NULL,
							      CANCEL_THREADS,
							      FALSE, NULL));
	if (canceller && g_thread_pool_unprocessed(senders) < MAX_CANCELS)
		g_thread_pool_push(senders, canceller, NULL);
	else
		PQfreeCancel(canceller);
}

static AnnalsError
error_code(const char *sqlstate)
{
	if (g_str_equal(sqlstate, "57014"))
		return ANNALS_ERROR_LIMIT;
	/* A standby reports a conflict with its replay as one of class 40. */
	if (g_str_equal(sqlstate, "55P03") || g_str_has_prefix(sqlstate, "40"))
		return ANNALS_ERROR_BUSY;
	if (g_str_has_prefix(sqlstate, "XX00") && sqlstate[4] != '0')
		return ANNALS_ERROR_DAMAGED;
	return ANNALS_ERROR_DB;
}

gboolean
db_check(Db *db, const PGresult *result, GError **error)
{
	ExecStatusType status = PQresultStatus(result);

	if (status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE)
		return TRUE;

	const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	if (!sqlstate || PQstatus(db->connection) != CONNECTION_OK) {
		const char *why = PQerrorMessage(db->connection);

		return fail(
			error, ANNALS_ERROR_UNAVAILABLE,
			"lost the connection to the database: %.*s\n"
			"hint: Check that PostgreSQL is running, and try again.",
			(int)strcspn(why, "\n"), why);
	}

	g_strlcpy(db->last_sqlstate, sqlstate, sizeof db->last_sqlstate);

	const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
	return fail(error, error_code(sqlstate), "database error %s: %s%s%s",
		    sqlstate,
		    PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY),
		    hint ? "\nhint: " : "", hint ? hint : "");
}

const char *
db_last_sqlstate(const Db *db)
{
	return db->last_sqlstate;
}

/* The values point into "buffer". */
static void
bind_params(Binding *binding, const DbParam *params, GByteArray *buffer)
{
	int n = 0;

	for (; params && params[n].type != DB_END; n++) {
		guint start = buffer->len;

		g_assert(n < MAX_PARAMS);
		if (!params[n].is_null)
			db_param_encode(&params[n], buffer);
		binding->types[n] = param_types[params[n].type];
		binding->lengths[n] = (int)(buffer->len - start);
		binding->formats[n] = 1;
	}
	binding->count = n;

	const char *next = (const char *)buffer->data;
	for (int i = 0; i < n; next += binding->lengths[i++])
		binding->values[i] = params[i].is_null ? NULL : next;
}

/*
 * Preparing costs a round trip, which a short-lived command would pay for
 * every statement and never earn back; so it waits for the second use.
 */
static PGresult *
execute(Db *db, const char *sql, const Binding *b)
{
	gpointer name = NULL;

	if (db->never_prepares ||
	    !g_hash_table_lookup_extended(db->statements, sql, NULL, &name)) {
		g_hash_table_insert(db->statements, g_strdup(sql), NULL);
		return PQexecParams(db->connection, sql, b->count, b->types,
				    b->values, b->lengths, b->formats, 1);
	}
	if (!name) {
		g_autofree char *fresh = g_strdup_printf("s%u", db->prepared++);
		PGresult *result = PQprepare(db->connection, fresh, sql,
					     b->count, b->types);

		if (PQresultStatus(result) != PGRES_COMMAND_OK)
			return result;
		PQclear(result);
		name = g_steal_pointer(&fresh);
		g_hash_table_insert(db->statements, g_strdup(sql), name);
	}
	return PQexecPrepared(db->connection, name, b->count, b->values,
			      b->lengths, b->formats, 1);
}

PGresult *
db_query(Db *db, const char *sql, const DbParam *params, GError **error)
{
	g_autoptr(GByteArray) buffer = g_byte_array_sized_new(128);
	Binding binding;

	bind_params(&binding, params, buffer);
	g_autoptr(PGresult) result = execute(db, sql, &binding);
	return db_check(db, result, error) ? g_steal_pointer(&result) : NULL;
}

gboolean
db_exec(Db *db, const char *sql, const DbParam *params, GError **error)
{
	g_autoptr(PGresult) result = db_query(db, sql, params, error);

	return result != NULL;
}

gboolean
db_script(Db *db, const char *sql, GError **error)
{
	g_autoptr(PGresult) result = PQexec(db->connection, sql);

	return db_check(db, result, error);
}
