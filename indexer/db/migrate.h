/*
 * indexer/db/migrate.h - bringing a database's roles and schema up to date
 */
#pragma once

#include "common/db/db.h"

/*
 * Runs schema/roles.sql as the connection's user, then "become_owner", then
 * the missing migrations: all in one transaction, and one process at a time.
 */
gboolean migrate(Db *db, const char *become_owner, GError **error);
