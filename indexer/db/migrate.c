/*
 * indexer/db/migrate.c - roles and numbered migrations
 */
#include "indexer/db/migrate.h"

#include "common/config/config.h"
#include "common/db/connect.h"
#include "common/db/schema.h"
#include "common/error.h"
#include "common/project/reader.h"

#define OLDEST_SERVER 150000

static gboolean
check_server(Db *db, GError **error)
{
	PGconn *connection = db_connection(db);
	const char *encoding = PQparameterStatus(connection, "server_encoding");

	if (PQserverVersion(connection) < OLDEST_SERVER)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"PostgreSQL %s is too old: Annals needs 15 or later",
			PQparameterStatus(connection, "server_version"));
	if (g_strcmp0(encoding, "UTF8") != 0)
		return fail(error, ANNALS_ERROR_INVALID,
			    "database \"%s\" has the encoding %s\n"
			    "hint: Use one made with ENCODING 'UTF8'.",
			    PQdb(connection), encoding);
	return TRUE;
}

/* Only the hash is sent, so no log of the server can show the password. */
static gboolean
set_password(Db *db, const char *role, const char *setting, GError **error)
{
	const char *url = config_text(setting);
	g_autofree char *user = url ? db_url_get(url, "user") : NULL;
	g_autofree char *password = url ? db_url_get(url, "password") : NULL;

	if (!password || g_strcmp0(user, role) != 0)
		return TRUE;

	char *hash = PQencryptPasswordConn(db_connection(db), password, user,
					   "scram-sha-256");
	gboolean sent =
		db_exec(db,
			"SELECT set_config('annals.password', $1, true),"
			"       set_config('annals.role', $2, true)",
			DB_PARAMS(db_text(hash), db_text(role)), error);
	PQfreemem(hash);
	return sent &&
	       db_script(
		       db,
		       "DO $$ BEGIN"
		       "  EXECUTE format('ALTER ROLE %I PASSWORD %L', current_setting('annals.role'),"
		       "                 current_setting('annals.password'));"
		       " EXCEPTION WHEN insufficient_privilege OR undefined_object THEN"
		       "  RAISE WARNING 'could not set the password of %', current_setting('annals.role');"
		       " END $$",
		       error);
}

static gboolean
is_applied(Db *db, int number, gboolean *applied, GError **error)
{
	/* The first migration makes the table that records them. */
	g_autoptr(PGresult) rows =
		number == 1 ?
			db_query(
				db,
				"SELECT WHERE to_regclass('migrations') IS NOT NULL",
				NULL, error) :
			db_query(db,
				 "SELECT FROM migrations WHERE version = $1",
				 DB_PARAMS(db_int(number)), error);

	*applied = PQntuples(rows) > 0;
	return rows != NULL;
}

static gboolean
apply(Db *db, const Resource *file, int number, GError **error)
{
	gboolean applied;

	if (!is_applied(db, number, &applied, error))
		return FALSE;
	if (applied ||
	    (db_script(db, file->data, error) &&
	     db_exec(db,
		     "INSERT INTO migrations (version, name) VALUES ($1, $2)",
		     DB_PARAMS(db_int(number), db_text(file->path)), error)))
		return TRUE;
	g_prefix_error(error, "could not apply %s: ", file->path);
	return FALSE;
}

/* Only now is the column for them sure to be there. */
static gboolean
record_digests(Db *db, GError **error)
{
	for (const Resource *file = resources; file->path; file++) {
		int number = schema_migration_number(file);

		if (number > 0 &&
		    !db_exec(db,
			     "UPDATE migrations SET digest = $2"
			     " WHERE version = $1 AND digest IS NULL",
			     DB_PARAMS(db_int(number), db_text(file->digest)),
			     error))
			return FALSE;
	}
	return TRUE;
}

/* A reader compares the schema's comment with its own file's digest. */
static gboolean
create_fence(Db *db, GError **error)
{
	const Resource *file = resource_find("schema/fence.sql");
	g_autofree char *comment = g_strdup_printf(
		"COMMENT ON SCHEMA annals_until IS '%s'", file->digest);
	g_autoptr(PGresult) may = db_query(
		db,
		"SELECT WHERE has_database_privilege(current_database(), 'CREATE')",
		NULL, error);

	if (PQntuples(may) == 0)
		return may != NULL;
	return db_script(db, file->data, error) &&
	       db_script(db, comment, error);
}

gboolean
migrate(Db *db, const char *become_owner, GError **error)
{
	if (!check_server(db, error) ||
	    !db_script(db,
		       "BEGIN; SET LOCAL ROLE NONE;"
		       "SET LOCAL client_min_messages = warning;"
		       "SELECT pg_advisory_xact_lock(hashtext('annals'), -1)",
		       error) ||
	    !db_script(db, resource_find("schema/roles.sql")->data, error) ||
	    !set_password(db, READER_ROLE, "ANNALS_READER_DATABASE_URL",
			  error) ||
	    !set_password(db, MAIL_ROLE, "ANNALS_MAIL_DATABASE_URL", error) ||
	    !db_script(db, become_owner, error))
		return FALSE;

	/* Its views would keep a migration from altering their tables. */
	if (!db_script(db,
		       "SET LOCAL client_min_messages = warning;"
		       "DROP SCHEMA IF EXISTS annals_until CASCADE",
		       error))
		return FALSE;

	for (const Resource *file = resources; file->path; file++) {
		int number = schema_migration_number(file);

		if (number > 0 && !apply(db, file, number, error))
			return FALSE;
	}
	return record_digests(db, error) && schema_check(db, "", error) &&
	       create_fence(db, error) && db_script(db, "COMMIT", error);
}
