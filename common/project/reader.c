/*
 * common/project/reader.c - the reader's URL, connections and rights
 */
#include "common/project/reader.h"

#include "common/cluster/cluster.h"
#include "common/config/config.h"
#include "common/db/connect.h"
#include "common/db/schema.h"
#include "common/db/session.h"
#include "common/error.h"
#include "common/semaphore.h"

#define FAILOVER_RETRIES 2
#define FAILOVER_PAUSE (100 * G_TIME_SPAN_MILLISECOND)
#define MAX_PROBE_WAIT (2 * G_TIME_SPAN_SECOND)

static gboolean insist_on_read_only, never_start;

char *
reader_url(GError **error)
{
	if (config_text("ANNALS_READER_DATABASE_URL"))
		return g_strdup(
			db_url_setting("ANNALS_READER_DATABASE_URL", error));
	if (cluster_is_used())
		return cluster_url(READER_ROLE, error);

	const char *writer = db_url_setting("ANNALS_DATABASE_URL", error);
	if (!writer)
		return NULL;

	/* A database that is not named is the one with the user's name. */
	g_autofree char *database = db_url_get(writer, "dbname");
	if (!database && !g_getenv("PGDATABASE"))
		database = db_url_get(writer, "user");
	g_autofree char *named = db_url_set(writer, "dbname", database);
	g_autofree char *bare = db_url_set(named, "password", NULL);
	return db_url_set(bare, "user", READER_ROLE);
}

/* libpq gives up on all the hosts if one dies during the handshake. */
static Db *
connect_to_any(const char *url, GError **error)
{
	g_autofree char *hosts = db_url_get(url, "host");

	for (int i = 0; hosts && strchr(hosts, ',') && i < FAILOVER_RETRIES;
	     i++) {
		gint64 started = g_get_monotonic_time();
		Db *db = db_connect(url, error);

		/* Hosts that time out have each had their chance. */
		if (db || g_get_monotonic_time() - started > G_TIME_SPAN_SECOND)
			return db;
		g_clear_error(error);
		g_usleep(FAILOVER_PAUSE);
	}
	return db_connect(url, error);
}

static gboolean
is_embedded(void)
{
	return cluster_is_used() && !config_text("ANNALS_READER_DATABASE_URL");
}

static Db *
connect_reader(const char *url, gboolean may_start, GError **error)
{
	gboolean embedded = is_embedded();

	if (embedded && may_start) {
		Db *db = db_connect(url, NULL);

		if (db || !cluster_start(error))
			return db;
	}

	g_autoptr(GError) failure = NULL;
	Db *db = connect_to_any(url, &failure);
	if (db)
		return db;
	return fail_null(
		error, ANNALS_ERROR_UNAVAILABLE, "%s\nhint: %s",
		failure->message,
		embedded ?
			"Run \"annals-index init\"." :
			"Check that PostgreSQL is running and that \"annals-index init\" has been run. If the reader needs a password, give it in ~/.pgpass or ANNALS_READER_DATABASE_URL.");
}

void
reader_insist_on_read_only(void)
{
	insist_on_read_only = TRUE;
}

void
reader_never_start_database(void)
{
	never_start = TRUE;
}

/* Every role that this one could become counts. */
static gboolean
check_read_only(Db *db, GError **error)
{
	static const char sql[] =
		"SELECT why FROM pg_roles r, LATERAL ("
		" SELECT 'it has administrator rights'"
		"  WHERE r.rolsuper OR r.rolcreaterole OR r.rolcreatedb"
		"     OR r.rolname IN ('pg_write_server_files', 'pg_execute_server_program')"
		" UNION ALL"
		" SELECT 'it may create objects'"
		"  WHERE has_database_privilege(r.oid, current_database(), 'CREATE')"
		" UNION ALL"
		" SELECT 'it may create objects in schema ' || nspname"
		"   FROM pg_namespace"
		"  WHERE nspname IN ('annals', 'annals_store', 'annals_private')"
		"    AND has_schema_privilege(r.oid, oid, 'CREATE')"
		" UNION ALL"
		" SELECT 'it may change ' || relname FROM pg_class"
		"  WHERE relnamespace = ANY ('{annals,annals_store,annals_private}'::regnamespace[])"
		"    AND relkind IN ('r', 'p', 'v')"
		"    AND (has_table_privilege(r.oid, oid, 'DELETE, TRUNCATE, TRIGGER')"
		"         OR has_any_column_privilege(r.oid, oid, 'INSERT, UPDATE'))"
		" UNION ALL"
		" SELECT 'it may read schema annals_private'"
		"  WHERE has_schema_privilege(r.oid, 'annals_private', 'USAGE')"
		") AS found (why)"
		" WHERE pg_has_role(session_user, r.oid, 'MEMBER') LIMIT 1";
	g_autoptr(PGresult) rows = db_query(db, sql, NULL, error);

	if (PQntuples(rows) == 0)
		return rows != NULL;
	return fail(
		error, ANNALS_ERROR_INVALID,
		"refusing to serve as role \"%s\", which can write or see too much: %s\n"
		"hint: Have ANNALS_READER_DATABASE_URL name " READER_ROLE
		", and grant that role nothing more.",
		PQuser(db_connection(db)), db_get_text(rows, 0, 0));
}

/*
 * Every call is one transaction, so a shared session will do, if the role's own
 * settings make up for those that a session would keep.
 */
static gboolean
allow_for_pooler(Db *db, const char *url, GError **error)
{
	static const char sql[] =
		"SELECT FROM pg_settings"
		" WHERE name = 'search_path' AND reset_val ~ '^annals, *annals_store'";
	gboolean shared;

	if (is_embedded())
		return TRUE;
	if (!session_is_shared(db, url, &shared, error))
		return FALSE;
	if (!shared)
		return TRUE;
	db_never_prepare(db);

	g_autoptr(PGresult) rows = db_query(db, sql, NULL, error);
	if (!rows || PQntuples(rows) > 0)
		return rows != NULL;
	return fail(
		error, ANNALS_ERROR_INVALID,
		"the database is behind a pooler that does not keep a session, and role \"%s\" has no search_path of its own\n"
		"hint: Have a superuser run \"ALTER ROLE %s SET search_path = annals, annals_store\" and restart the pooler, or use its session mode.",
		PQuser(db_connection(db)), PQuser(db_connection(db)));
}

static Db *
open_checked(gboolean may_start, GError **error)
{
	static const char set_up[] =
		"SET search_path = annals, annals_store;"
		"SET jit = off;"
		"SET client_connection_check_interval = '1s';";
	g_autofree char *url = reader_url(error);
	g_autoptr(Db) db = url ? connect_reader(url, may_start, error) : NULL;

	if (!db || !allow_for_pooler(db, url, error) ||
	    !schema_check(db, set_up, error) ||
	    (insist_on_read_only && !check_read_only(db, error)))
		return NULL;
	return g_steal_pointer(&db);
}

Db *
reader_open(GError **error)
{
	return open_checked(!never_start, error);
}

gboolean
reader_probe(GError **error)
{
	static Semaphore *one_at_a_time;
	static Db *db;

	if (g_once_init_enter(&one_at_a_time))
		g_once_init_leave(&one_at_a_time, semaphore_new(1));
	if (!semaphore_enter(one_at_a_time, MAX_PROBE_WAIT))
		return fail(error, ANNALS_ERROR_UNAVAILABLE,
			    "the database has not answered an earlier probe");

	if (db && !schema_check(db, "", NULL))
		g_clear_pointer(&db, db_close);
	if (!db)
		db = open_checked(FALSE, error);

	gboolean answers = db != NULL;
	semaphore_leave(one_at_a_time);
	return answers;
}
