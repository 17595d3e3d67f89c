/*
 * indexer/db/writer.h - connections that may write
 *
 * annals-index works on one project at a time, and these are about that one:
 * see project_use().
 */
#pragma once

#include "common/project/registry.h"

/*
 * Connects as the owner of the schemas, which are first migrated if they need
 * it. Call it again for each further connection. It refuses a project that does
 * not exist, and one of kind "sql".
 */
Db *writer_open(GError **error);

/*
 * The same, for a command that has no use for an empty database. It makes no
 * embedded one, since the data folder is then most likely mistyped.
 */
Db *writer_open_existing(GError **error);

/*
 * As writer_open(), but it creates the project, with its database and its
 * roles. It creates no named project for an "input" path that is not there,
 * which may be NULL.
 */
Db *writer_create(const char *input, GError **error);

/* The same, but it always sets the roles' rights and settings anew. */
Db *writer_init(GError **error);

/*
 * The URL that those connect to, for the caller to free. The embedded database
 * is created and started, but no schema is touched: a backup must be possible
 * of one that is older or newer than this program.
 */
char *writer_url(GError **error);

/* Drops any project's database in the embedded cluster, whoever is using it. */
gboolean writer_drop_database(const Project *project, GError **error);

typedef enum {
	WRITER_HISTORY,
	WRITER_MAIL,
	WRITER_EMBEDDINGS,
	WRITER_EXTRACTS,
	WRITER_EVENTS,
	WRITER_PUBLICATIONS,
} WriterArea;

/*
 * Makes this connection the only writer of an area until it closes or unlocks.
 * Fails with ANNALS_ERROR_BUSY if another is at work. Locks nest.
 */
gboolean writer_lock(Db *db, WriterArea area, GError **error);
gboolean writer_unlock(Db *db, WriterArea area, GError **error);

/* As writer_lock(), but it waits for as long as the other is at work. */
gboolean writer_wait_for_lock(Db *db, WriterArea area, GError **error);
