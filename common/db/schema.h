/*
 * common/db/schema.h - which migrations a database should have
 */
#pragma once

#include "common/db/db.h"
#include "common/resource.h"

/* The number of a built-in schema/NNN_name.sql; 0 for any other resource. */
int schema_migration_number(const Resource *resource);

/*
 * Runs "set_up", statements that each end in a semicolon, and in the same
 * round trip checks that the database has exactly this program's migrations.
 * Fails with ANNALS_ERROR_NOT_FOUND if it lacks some, and with
 * ANNALS_ERROR_INVALID if it has later ones, or had one with another text.
 */
gboolean schema_check(Db *db, const char *set_up, GError **error);
