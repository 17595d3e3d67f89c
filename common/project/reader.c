/*
 * common/project/reader.c - the reader's URL, connections and rights
 */
#include "common/project/reader.h"

#include "common/cluster/cluster.h"
#include "common/db/connect.h"
#include "common/db/schema.h"
#include "common/db/session.h"
#include "common/error.h"
#include "common/text/dates.h"

#define FAILOVER_RETRIES 2
#define FAILOVER_PAUSE (100 * G_TIME_SPAN_MILLISECOND)

static gboolean insist_on_read_only, never_start;
static gint64 fence = G_MAXINT64;

gboolean
reader_is_embedded(const Project *project)
{
	return !project_text(project, "ANNALS_READER_DATABASE_URL") &&
	       !project_text(project, "ANNALS_DATABASE_URL");
}

/* The same database, as another role and without the password. */
static char *
url_as_role(const char *url, const char *role)
{
	/* A database that is not named is the one with the user's name. */
	g_autofree char *database = db_url_get(url, "dbname");
	if (!database && !g_getenv("PGDATABASE"))
		database = db_url_get(url, "user");
	g_autofree char *named = db_url_set(url, "dbname", database);
	g_autofree char *bare = db_url_set(named, "password", NULL);
	return db_url_set(bare, "user", role);
}

char *
reader_url(const Project *project, GError **error)
{
	const char *own = project_text(project, "ANNALS_READER_DATABASE_URL");
	const char *writer = project_text(project, "ANNALS_DATABASE_URL");

	if (own)
		return db_url_check(own, "ANNALS_READER_DATABASE_URL", error) ?
			       g_strdup(own) :
			       NULL;
	if (!writer)
		return cluster_url(project_database(project), READER_ROLE,
				   error);
	return db_url_check(writer, "ANNALS_DATABASE_URL", error) ?
		       url_as_role(writer, READER_ROLE) :
		       NULL;
}

static char *
mail_url(const Project *project, GError **error)
{
	const char *own = project_text(project, "ANNALS_MAIL_DATABASE_URL");

	if (own)
		return db_url_check(own, "ANNALS_MAIL_DATABASE_URL", error) ?
			       g_strdup(own) :
			       NULL;

	g_autofree char *reader = reader_url(project, error);
	return reader ? url_as_role(reader, MAIL_ROLE) : NULL;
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

static Db *
connect_reader(const Project *project, const char *url, gboolean may_start,
	       GError **error)
{
	gboolean embedded = reader_is_embedded(project);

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
		project_kind(project) == PROJECT_SQL ?
			"Check that PostgreSQL is running, and the ANNALS_READER_DATABASE_URL in the project's file." :
			"Check that PostgreSQL is running and that \"annals-index init\" has been run. If the reader needs a password, give it in ~/.pgpass or ANNALS_READER_DATABASE_URL.");
}

void
reader_insist_on_read_only(void)
{
	insist_on_read_only = TRUE;
}

void
reader_set_fence(gint64 until)
{
	fence = until;
}

gint64
reader_fence(void)
{
	return fence;
}

void
reader_never_start_database(void)
{
	never_start = TRUE;
}

/*
 * Every role that this one could become counts. In a corpus, only the schemas
 * of Annals are its business.
 */
static gboolean
check_read_only(const Project *project, Db *db, GError **error)
{
	static const char sql[] =
		"WITH guarded AS (SELECT oid, nspname FROM pg_namespace WHERE CASE WHEN $1"
		" THEN nspname IN ('annals', 'annals_store', 'annals_private')"
		" ELSE " SQL_IS_USER_SCHEMA
		" END)"
		"SELECT why FROM pg_roles r, LATERAL ("
		" SELECT 'it has administrator rights'"
		"  WHERE r.rolsuper OR r.rolcreaterole OR r.rolcreatedb"
		"     OR r.rolname IN ('pg_write_server_files', 'pg_execute_server_program')"
		" UNION ALL"
		" SELECT 'it may create objects'"
		"  WHERE has_database_privilege(r.oid, current_database(), 'CREATE')"
		" UNION ALL"
		" SELECT 'it may create objects in schema ' || nspname FROM guarded"
		"  WHERE has_schema_privilege(r.oid, oid, 'CREATE')"
		" UNION ALL"
		" SELECT 'it may change ' || relname FROM pg_class"
		"  WHERE relnamespace IN (SELECT oid FROM guarded)"
		"    AND relkind IN ('r', 'p', 'v', 'f')"
		"    AND (relowner = r.oid"
		"         OR has_table_privilege(r.oid, oid, 'DELETE, TRUNCATE, TRIGGER')"
		"         OR has_any_column_privilege(r.oid, oid, 'INSERT, UPDATE'))"
		" UNION ALL"
		" SELECT 'it may read schema ' || nspname FROM guarded"
		"  WHERE nspname = 'annals_private'"
		"    AND has_schema_privilege(r.oid, oid, 'USAGE')"
		") AS found (why)"
		" WHERE pg_has_role(session_user, r.oid, 'MEMBER') LIMIT 1";
	gboolean is_corpus = project_kind(project) == PROJECT_CORPUS;
	g_autoptr(PGresult) rows =
		db_query(db, sql, DB_PARAMS(db_bool(is_corpus)), error);

	if (PQntuples(rows) == 0)
		return rows != NULL;
	return fail(
		error, ANNALS_ERROR_INVALID,
		"refusing to serve as role \"%s\", which can write or see too much: %s\n"
		"hint: Have ANNALS_READER_DATABASE_URL name %s, and grant that role nothing more.",
		PQuser(db_connection(db)), db_get_text(rows, 0, 0),
		is_corpus ? READER_ROLE : "a role that may only SELECT");
}

/*
 * Every call is one transaction, so a shared session will do, if the role's own
 * settings make up for those that a session would keep.
 */
static gboolean
allow_for_pooler(const Project *project, Db *db, const char *url,
		 GError **error)
{
	static const char sql[] =
		"SELECT FROM pg_settings"
		" WHERE name = 'search_path' AND reset_val ~ '^annals, *annals_store'";
	gboolean shared;

	if (reader_is_embedded(project))
		return TRUE;
	if (!session_is_shared(db, url, &shared, error))
		return FALSE;
	if (!shared)
		return TRUE;
	if (reader_is_fenced())
		return fail(
			error, ANNALS_ERROR_INVALID,
			"--until needs a session of its own, and the database is behind a pooler that does not keep one\n"
			"hint: Connect directly, or use the pooler's session mode.");
	db_never_prepare(db);
	if (project_kind(project) == PROJECT_SQL)
		return TRUE;

	g_autoptr(PGresult) rows = db_query(db, sql, NULL, error);
	if (!rows || PQntuples(rows) > 0)
		return rows != NULL;
	return fail(
		error, ANNALS_ERROR_INVALID,
		"the database is behind a pooler that does not keep a session, and role \"%s\" has no search_path of its own\n"
		"hint: Have a superuser run \"ALTER ROLE %s SET search_path = annals, annals_store\" and restart the pooler, or use its session mode.",
		PQuser(db_connection(db)), PQuser(db_connection(db)));
}

/* Someone else's database has no schema of ours, and keeps its search_path. */
static gboolean
check_schema(const Project *project, Db *db, const char *set_up, GError **error)
{
	return project_kind(project) == PROJECT_SQL ?
		       db_script(db, "SELECT", error) :
		       schema_check(db, set_up, error);
}

static gboolean
enter_fence(const Project *project, Db *db, GError **error)
{
	static const char is_current_sql[] =
		"SELECT FROM pg_namespace WHERE nspname = 'annals_until'"
		"   AND obj_description(oid, 'pg_namespace') = $1";
	const char *digest = resource_find("schema/fence.sql")->digest;

	if (project_kind(project) == PROJECT_SQL)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"project \"%s\" is a plain SQL database, which a server with --until does not read",
			project_name(project));

	g_autoptr(PGresult) is_current =
		db_query(db, is_current_sql, DB_PARAMS(db_text(digest)), error);
	if (PQntuples(is_current) == 0)
		return is_current &&
		       fail(error, ANNALS_ERROR_NOT_FOUND,
			    "the database lacks this program's views for --until\n"
			    "hint: Run \"annals-index init\", as a role that may create a schema.");

	char when[DATE_SIZE];
	g_autofree char *sql = g_strdup_printf(
		"SET search_path = annals_until; SET annals.until = '%s'",
		date_format_time(fence, when));
	return db_script(db, sql, error);
}

static Db *
open_checked(Project *project, gboolean may_start, GError **error)
{
	static const char set_up[] =
		"SET search_path = annals, annals_store;"
		"SET jit = off;"
		"SET client_connection_check_interval = '1s';";
	g_autofree char *url = reader_url(project, error);
	g_autoptr(Db) db =
		url ? connect_reader(project, url, may_start, error) : NULL;

	if (!db || !project_claim(project, db, error) ||
	    !allow_for_pooler(project, db, url, error) ||
	    !check_schema(project, db, set_up, error) ||
	    (reader_is_fenced() && !enter_fence(project, db, error)))
		return NULL;
	if ((insist_on_read_only || project_kind(project) == PROJECT_SQL) &&
	    !check_read_only(project, db, error))
		return NULL;
	return g_steal_pointer(&db);
}

Db *
reader_open(Project *project, GError **error)
{
	return open_checked(project, !never_start, error);
}

Db *
reader_open_if_running(Project *project, GError **error)
{
	return open_checked(project, FALSE, error);
}

Db *
reader_open_mail(const Project *project, GError **error)
{
	g_autofree char *url = mail_url(project, error);
	g_autoptr(GError) failure = NULL;
	Db *db = url ? connect_to_any(url, &failure) : NULL;

	if (failure)
		return fail_null(
			error, ANNALS_ERROR_UNAVAILABLE,
			"%s\nhint: Raw mail is read as " MAIL_ROLE
			". If that role needs a password, give it in ~/.pgpass or ANNALS_MAIL_DATABASE_URL.",
			failure->message);

	/* It keeps nothing in its session, so any pooler will do. */
	if (db)
		db_never_prepare(db);
	return db;
}

gboolean
reader_probe(const Project *project, PoolKind kind, GError **error)
{
	DbPool *pool = project_pool(project, kind);
	Db *db = db_pool_take(pool, error);

	/* A new connection may fare better, and otherwise gives the reason. */
	if (db && !check_schema(project, db, "", NULL)) {
		db_pool_discard(pool, db);
		db_pool_close_idle(pool);
		db = db_pool_take(pool, error);
	}
	if (db)
		db_pool_return(pool, db);
	return db != NULL;
}
