/*
 * indexer/db/writer.c - the writer's connections and locks
 */
#include "indexer/db/writer.h"

#include "common/cluster/cluster.h"
#include "common/db/connect.h"
#include "common/db/schema.h"
#include "common/db/session.h"
#include "common/error.h"
#include "indexer/db/migrate.h"
#include "indexer/progress.h"

/* Long enough for the server to notice that a lock's holder was killed. */
#define LOCK_TIMEOUT (2 * G_TIME_SPAN_SECOND)
#define LOCK_POLL_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)

/*
 * What a table's grants are depends on who creates it. The history's blocks are
 * made for lz4, which a server is not always built with.
 */
static const char become_owner[] =
	"SET search_path = annals, annals_store, annals_private;"
	"SET client_min_messages = warning;"
	"SET client_connection_check_interval = '250ms';"
	"SET statement_timeout = 0;"
	"SET jit = off;"
	"SET timezone = 'UTC';"
	"SELECT set_config('default_toast_compression', 'lz4', false)"
	"  FROM pg_settings"
	" WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals);"
	"SELECT set_config('role', pg_get_userbyid(nspowner), false)"
	"  FROM pg_namespace WHERE nspname = 'annals';";

static const char *const area_names[] = {
	[WRITER_HISTORY] = "history",
	[WRITER_MAIL] = "mail",
	[WRITER_EMBEDDINGS] = "embeddings",
	[WRITER_EXTRACTS] = "extracts",
	[WRITER_EVENTS] = "events",
	[WRITER_PUBLICATIONS] = "publications",
};

typedef enum {
	OPEN_EXISTING,
	OPEN_OR_CREATE,
	OPEN_AND_INIT,
} OpenMode;

static void
show_warning(G_GNUC_UNUSED void *data, const PGresult *warning)
{
	progress_warn("%s",
		      PQresultErrorField(warning, PG_DIAG_MESSAGE_PRIMARY));
}

/* Succeeds too if the database exists, even by another's doing meanwhile. */
static gboolean
create_with_ctype(Db *home, const char *name, const char *ctype, GError **error)
{
	static const char sql[] =
		"SELECT format('CREATE DATABASE %I TEMPLATE template0"
		" ENCODING UTF8 LC_COLLATE \"C\" LC_CTYPE %L', $1, $2)"
		" WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = $1)";
	const DbParam *params = DB_PARAMS(db_text(name), db_text(ctype));
	g_autoptr(PGresult) needed = db_query(home, sql, params, error);

	if (!needed || PQntuples(needed) == 0)
		return needed != NULL;
	if (db_script(home, db_get_text(needed, 0, 0), error))
		return TRUE;

	g_autoptr(PGresult) still_needed = db_query(home, sql, params, NULL);

	if (!still_needed || PQntuples(still_needed) > 0)
		return FALSE;
	g_clear_error(error);
	return TRUE;
}

/*
 * Text sorts by its bytes on every system, and has letter case beyond ASCII
 * where the system has C.UTF-8. A server that cannot be reached is no failure
 * here: the caller's next attempt to connect says why.
 */
static gboolean
create_database(const char *url, GError **error)
{
	g_autofree char *name = db_url_get(url, "dbname");
	g_autofree char *home_url = db_url_set(url, "dbname", CLUSTER_HOME);
	g_autoptr(Db) home = name ? db_connect(home_url, NULL) : NULL;

	if (!home || create_with_ctype(home, name, "C.UTF-8", NULL) ||
	    create_with_ctype(home, name, "C", error))
		return TRUE;
	g_prefix_error(error, "could not create database \"%s\": ", name);
	return FALSE;
}

static Db *
connect_or_create(const char *url, gboolean may_create, GError **error)
{
	Db *db = db_connect(url, may_create ? NULL : error);

	return db || !may_create || !create_database(url, error) ?
		       db :
		       db_connect(url, error);
}

static char *
embedded_url(GError **error)
{
	return cluster_url(project_database(project_in_use()),
			   CLUSTER_SUPERUSER, error);
}

static Db *
connect_embedded(GError **error)
{
	if (!project_before_making(project_in_use(), error) ||
	    !cluster_create(error) || !cluster_start(error))
		return NULL;

	g_autofree char *url = embedded_url(error);
	g_autoptr(Db) db = url ? connect_or_create(url, TRUE, error) : NULL;
	return db && project_after_making(project_in_use(), error) ?
		       g_steal_pointer(&db) :
		       NULL;
}

/* The locks, the role and the jobs' leases all belong to a session. */
static gboolean
check_own_session(Db *db, const char *url, GError **error)
{
	gboolean shared;

	return session_is_shared(db, url, &shared, error) &&
	       (!shared ||
		fail(error, ANNALS_ERROR_INVALID,
		     "ANNALS_DATABASE_URL leads to a pooler that does not keep a session, as PgBouncer in transaction mode\n"
		     "hint: Have it name PostgreSQL itself, or a pool in session mode. Only ANNALS_READER_DATABASE_URL may name such a pooler."));
}

static const char *
external_url(GError **error)
{
	const char *url = config_text("ANNALS_DATABASE_URL");

	if (url)
		return db_url_check(url, "ANNALS_DATABASE_URL", error) ? url :
									 NULL;
	return fail_null(
		error, ANNALS_ERROR_INVALID,
		"project \"%s\" is only read here: its file has ANNALS_READER_DATABASE_URL and no ANNALS_DATABASE_URL\n"
		"hint: A plain SQL database or a standby needs nothing of annals-index. For a new project, choose another name.",
		project_name(project_in_use()));
}

static Db *
connect_external(gboolean may_create, GError **error)
{
	const char *url = external_url(error);
	g_autoptr(GError) failure = NULL;
	g_autoptr(Db) db =
		url ? connect_or_create(url, may_create, &failure) : NULL;

	if (!failure)
		return db && check_own_session(db, url, error) ?
			       g_steal_pointer(&db) :
			       NULL;
	return fail_null(
		error, failure->code,
		"%s\nhint: Check ANNALS_DATABASE_URL, and that PostgreSQL is running.",
		failure->message);
}

/* A mistyped name must not leave a project behind. */
static gboolean
check_exists(GError **error)
{
	return project_find(&(ProjectAccess){ 0 },
			    project_name(project_in_use()), error) != NULL;
}

/*
 * A named project's database is someone else's until Annals is told to fill it.
 */
static gboolean
check_ours(Db *db, gboolean may_create, GError **error)
{
	if (!project_claim(project_in_use(), db, error))
		return FALSE;
	if (project_kind_is_known(project_in_use()))
		return project_kind(project_in_use()) == PROJECT_CORPUS ||
		       project_fail_as_sql(project_in_use(), error);
	return may_create || schema_check(db, "", error);
}

static Db *
open_migrated(OpenMode mode, GError **error)
{
	if (mode == OPEN_EXISTING && !check_exists(error))
		return NULL;

	gboolean may_create =
		mode != OPEN_EXISTING || project_is_default(project_in_use());
	g_autoptr(Db) db = project_is_embedded(project_in_use()) ?
				   connect_embedded(error) :
				   connect_external(may_create, error);
	g_autoptr(GError) failure = NULL;

	if (!db || !check_ours(db, may_create, error))
		return NULL;
	PQsetNoticeReceiver(db_connection(db), show_warning, NULL);
	if (!schema_check(db, become_owner, &failure) &&
	    failure->code != ANNALS_ERROR_NOT_FOUND) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}
	if ((failure || mode == OPEN_AND_INIT) &&
	    !migrate(db, become_owner, error))
		return NULL;
	return g_steal_pointer(&db);
}

Db *
writer_open(GError **error)
{
	return open_migrated(OPEN_EXISTING, error);
}

Db *
writer_open_existing(GError **error)
{
	const Project *project = project_in_use();

	if (project_is_default(project) && project_is_embedded(project) &&
	    !cluster_check_exists(error))
		return NULL;
	return writer_open(error);
}

Db *
writer_create(const char *input, GError **error)
{
	const Project *project = project_in_use();

	if (input && !project_is_default(project) &&
	    !project_find(&(ProjectAccess){ 0 }, project_name(project), NULL) &&
	    !g_file_test(input, G_FILE_TEST_EXISTS))
		return fail_null(
			error, ANNALS_ERROR_NOT_FOUND,
			"\"%s\" does not exist, so project %s was not created\n"
			"hint: Check the path.",
			input, project_name(project));
	return open_migrated(OPEN_OR_CREATE, error);
}

Db *
writer_init(GError **error)
{
	return open_migrated(OPEN_AND_INIT, error);
}

char *
writer_url(GError **error)
{
	if (!check_exists(error))
		return NULL;
	if (!project_is_embedded(project_in_use()))
		return g_strdup(external_url(error));

	g_autoptr(Db) db = connect_embedded(error);
	return db ? embedded_url(error) : NULL;
}

gboolean
writer_drop_database(const Project *project, GError **error)
{
	if (!cluster_check_exists(NULL))
		return TRUE;

	g_autofree char *url =
		cluster_start(error) ?
			cluster_url(CLUSTER_HOME, CLUSTER_SUPERUSER, error) :
			NULL;
	g_autoptr(Db) home = url ? db_connect(url, error) : NULL;
	g_autoptr(PGresult) drop =
		home ? db_query(
			       home,
			       "SELECT format('DROP DATABASE IF EXISTS %I WITH (FORCE)', $1)",
			       DB_PARAMS(db_text(project_database(project))),
			       error) :
		       NULL;

	return drop && db_script(home, db_get_text(drop, 0, 0), error);
}

gboolean
writer_lock(Db *db, WriterArea area, GError **error)
{
	gint64 deadline = g_get_monotonic_time() + LOCK_TIMEOUT;

	do {
		g_autoptr(PGresult) rows = db_query(
			db,
			"SELECT pg_try_advisory_lock(hashtext('annals'), $1::int)",
			DB_PARAMS(db_int(area)), error);

		if (!rows || db_get_bool(rows, 0, 0))
			return rows != NULL;
		g_usleep(LOCK_POLL_INTERVAL);
	} while (g_get_monotonic_time() < deadline);
	return fail(error, ANNALS_ERROR_BUSY,
		    "another annals-index is writing the %s\n"
		    "hint: Run this again once it has finished.",
		    area_names[area]);
}

gboolean
writer_wait_for_lock(Db *db, WriterArea area, GError **error)
{
	return db_exec(db,
		       "SELECT pg_advisory_lock(hashtext('annals'), $1::int)",
		       DB_PARAMS(db_int(area)), error);
}

gboolean
writer_unlock(Db *db, WriterArea area, GError **error)
{
	return db_exec(db,
		       "SELECT pg_advisory_unlock(hashtext('annals'), $1::int)",
		       DB_PARAMS(db_int(area)), error);
}
