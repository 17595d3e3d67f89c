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

static const Resource *
find_migration(gint64 number)
{
	for (const Resource *file = resources; file->path; file++)
		if (schema_migration_number(file) == number)
			return file;
	return NULL;
}

static int
count_migrations(void)
{
	int count = 0;

	for (const Resource *file = resources; file->path; file++)
		count += schema_migration_number(file) > 0;
	return count;
}

static gboolean
compare_migrations(const PGresult *applied, GError **error)
{
	for (int row = 0; row < PQntuples(applied); row++) {
		const Resource *file = find_migration(
			g_ascii_strtoll(PQgetvalue(applied, row, 0), NULL, 10));

		if (!file)
			return fail(
				error, ANNALS_ERROR_INVALID,
				"the database's schema is newer than this program knows: it has had %s\n"
				"hint: Upgrade Annals to the version that last wrote to it.",
				PQgetvalue(applied, row, 1));
		if (!PQgetisnull(applied, row, 2) &&
		    !g_str_equal(PQgetvalue(applied, row, 2), file->digest))
			return fail(
				error, ANNALS_ERROR_INVALID,
				"this program's %s is not the one that the database has had\n"
				"hint: Use a build in which that file is unedited. A change of the schema needs a new migration.",
				file->path);
	}
	if (PQntuples(applied) < count_migrations())
		return fail(
			error, ANNALS_ERROR_NOT_FOUND,
			"the database's schema is older than this program's\n"
			"hint: Run \"annals-index init\" to migrate it.");
	return TRUE;
}

gboolean
schema_check(Db *db, const char *set_up, GError **error)
{
	/* An older schema has no column "digest". */
	g_autofree char *sql = g_strconcat(
		set_up,
		"SELECT version, name, to_json(m) ->> 'digest'"
		"  FROM annals_store.migrations m ORDER BY version DESC",
		NULL);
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
