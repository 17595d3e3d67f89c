/*
 * common/db/schema.c - comparing a database's migrations with ours
 */
#include "common/db/schema.h"

#include "common/error.h"

#define UNDEFINED_TABLE "42P01"

int
schema_migration_number(const Resource *resource)
{
	if (!g_str_has_prefix(resource->path, "schema/"))
		return 0;
	return (int)g_ascii_strtoll(resource->path + strlen("schema/"), NULL,
				    10);
}

static gboolean
compare_migrations(const PGresult *applied, GError **error)
{
	int known = 0, found = 0;

	for (const Resource *resource = resources; resource->path; resource++) {
		int number = schema_migration_number(resource);

		known += number > 0;
		for (int row = 0; row < PQntuples(applied); row++)
			found += g_ascii_strtoll(PQgetvalue(applied, row, 0),
						 NULL, 10) == number;
	}
	if (found < PQntuples(applied))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"the database's schema is newer than this program knows\n"
			"hint: Upgrade Annals to the version that last wrote to it.");
	if (found < known)
		return fail(
			error, ANNALS_ERROR_NOT_FOUND,
			"the database's schema is older than this program's\n"
			"hint: Run \"annals-index init\" to migrate it.");
	return TRUE;
}

gboolean
schema_check(Db *db, const char *set_up, GError **error)
{
	g_autofree char *sql = g_strconcat(
		set_up, "SELECT version FROM annals_store.migrations", NULL);
	g_autoptr(PGresult) applied = PQexec(db_connection(db), sql);

	if (g_strcmp0(PQresultErrorField(applied, PG_DIAG_SQLSTATE),
		      UNDEFINED_TABLE) == 0)
		return fail(error, ANNALS_ERROR_NOT_FOUND,
			    "database \"%s\" has not been set up for Annals\n"
			    "hint: Run \"annals-index init\".",
			    PQdb(db_connection(db)));
	return db_check(db, applied, error) &&
	       compare_migrations(applied, error);
}
