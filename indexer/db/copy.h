/*
 * indexer/db/copy.h - rows gathered for a binary COPY
 *
 * Adding rows only fills a buffer, so any thread may fill a Copy of its own,
 * and several tables can be loaded through one connection.
 */
#pragma once

#include "common/db/db.h"

typedef struct Copy Copy;

/* "sql" is constant text: COPY table (columns) FROM STDIN (FORMAT binary). */
Copy *copy_new(const char *sql);
void copy_free(Copy *copy);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Copy, copy_free)

/*
 * Adds the row DB_PARAMS(...). COPY casts nothing: db_int() fills an int8
 * column, copy_int4() an int4 and copy_int2() an int2.
 */
void copy_add(Copy *copy, const DbParam *cells);
DbParam copy_int4(gint64 value);
DbParam copy_int2(gint64 value);

/* Sends the rows added since the last flush. */
gboolean copy_flush(Copy *copy, Db *db, GError **error);

/* The same, but only once they fill a few megabytes. */
gboolean copy_flush_if_full(Copy *copy, Db *db, GError **error);
