/*
 * common/project/reader.h - connections that only read
 */
#pragma once

#include "common/project/project.h"

/*
 * Before a transaction takes its snapshot, this keeps the history that it will
 * see from being dropped. Even the mail's views read that.
 */
#define SQL_HOLD_HISTORY                                                       \
	"LOCK annals_store.history_generation IN ACCESS SHARE MODE"

/* Whether a row of pg_namespace is none of PostgreSQL's own. */
#define SQL_IS_USER_SCHEMA                                                     \
	"(nspname !~ '^pg_' AND nspname <> 'information_schema')"

/* What "annals" connects to, for the caller to free. */
char *reader_url(const Project *project, GError **error);

/* Whether that is the embedded cluster's own socket. */
gboolean reader_is_embedded(const Project *project);

/*
 * Connects there, starting the embedded database if it is stopped. It checks
 * that a corpus's schema is this program's, and on a project of kind "sql" that
 * the role cannot write.
 */
Db *reader_open(Project *project, GError **error);
Db *reader_open_if_running(Project *project, GError **error);

/* Connects as MAIL_ROLE: by default to the reader's database. */
Db *reader_open_mail(const Project *project, GError **error);

/* For servers: from now on, a corpus too refuses a role that could write. */
void reader_insist_on_read_only(void);

/*
 * From now on this process sees nothing of that second or later, in any
 * project: its connections read through schema/fence.sql. Call it before the
 * first one is made. It cannot change, so the keys of the cache need not hold
 * it.
 */
void reader_set_fence(gint64 until);

/* That time, or else G_MAXINT64. */
gint64 reader_fence(void);

static inline gboolean
reader_is_fenced(void)
{
	return reader_fence() < G_MAXINT64;
}

/* From now on a stopped database stays stopped. For the daemon. */
void reader_never_start_database(void);

/* Whether a connection of that pool answers, and the schema is still ours. */
gboolean reader_probe(const Project *project, PoolKind kind, GError **error);
