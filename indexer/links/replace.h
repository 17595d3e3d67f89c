/*
 * indexer/links/replace.h - refills a table, writing only what differs
 *
 *	copy = copy_new(COPY_FRESH("t"));
 *	... copy_add(copy, ...) for every row ...
 *	REPLACE_ROWS(db, copy, "t", "key", error);
 */
#pragma once

#include "indexer/db/copy.h"

#define COPY_FRESH(table) "COPY fresh_" table " FROM STDIN (FORMAT binary)"

/* "key" is an indexed column that is never NULL. Needs a transaction. */
#define REPLACE_ROWS(db, copy, table, key, error)                              \
	(db_script(db,                                                         \
		   "CREATE TEMP TABLE fresh_" table " (LIKE " table            \
		   ") ON COMMIT DROP",                                         \
		   error) &&                                                   \
	 copy_flush(copy, db, error) &&                                        \
	 db_script(db,                                                         \
		   "ANALYZE fresh_" table " (" key ");"                        \
		   "DELETE FROM " table " t WHERE NOT EXISTS"                  \
		   " (SELECT FROM fresh_" table " f WHERE f." key " = t." key  \
		   " AND ROW(f.*) IS NOT DISTINCT FROM ROW(t.*));"             \
		   "INSERT INTO " table " SELECT * FROM fresh_" table          \
		   " EXCEPT ALL SELECT * FROM " table,                         \
		   error))
