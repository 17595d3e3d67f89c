/*
 * indexer/history/subsystems.c - handing the profile's rule to the schema
 */
#include "indexer/history/subsystems.h"

gboolean
subsystems_assign(Db *db, guint32 generation, const Profile *profile,
		  GError **error)
{
	const char *const *patterns =
		profile_list(profile, "code", "subsystems");

	return db_exec(
		db, "SELECT history_add_files($1, $2)",
		DB_PARAMS(db_int(generation),
			  db_texts(patterns, g_strv_length((GStrv)patterns))),
		error);
}
