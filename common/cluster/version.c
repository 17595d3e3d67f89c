/*
 * common/cluster/version.c - which PostgreSQL can run the embedded database
 */
#include "common/cluster/version.h"

#include <stdlib.h>

#include "common/cluster/cluster.h"
#include "common/cluster/place.h"
#include "common/error.h"

int
cluster_major(GError **error)
{
	g_autofree char *folder = cluster_folder();
	g_autofree char *mark =
		g_build_filename(folder, "data", "PG_VERSION", NULL);
	g_autofree char *text = NULL;

	if (!g_file_get_contents(mark, &text, NULL, NULL))
		return cluster_fail_errno(error, "read", mark);

	int major = (int)strtol(text, NULL, 10);
	if (major > 0)
		return major;
	return fail(error, ANNALS_ERROR_SYSTEM,
		    "\"%s\" names no version of PostgreSQL\n"
		    "hint: The database is damaged. Restore it from a backup.",
		    mark);
}

int
cluster_preferred_major(void)
{
	g_autofree char *postgres = pg_program_find("postgres", 0, NULL);

	return postgres ? pg_program_major(postgres, NULL) : 0;
}

char *
cluster_find_postgres(GError **error)
{
	int needed = cluster_major(error);
	g_autofree char *postgres =
		needed ? pg_program_find("postgres", needed, error) : NULL;
	int found = postgres ? pg_program_major(postgres, error) : 0;

	if (!found)
		return NULL;
	if (found == needed)
		return g_steal_pointer(&postgres);

	g_autofree char *place = cluster_place();
	return fail_null(
		error, ANNALS_ERROR_UNAVAILABLE,
		"the database in \"%s\" was made by PostgreSQL %d, but \"%s\" is PostgreSQL %d\n"
		"hint: Install PostgreSQL %d's server, or set ANNALS_POSTGRES_BIN to the folder of its programs. "
		"Then the data can be moved to another version, as UPGRADING in \"man annals-index\" says.",
		place, needed, postgres, found, needed);
}
