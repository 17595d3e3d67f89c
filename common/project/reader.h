/*
 * common/project/reader.h - connections that only read
 */
#pragma once

#include "common/db/db.h"

/*
 * Before a transaction takes its snapshot, this keeps the history that it will
 * see from being dropped. Even the mail's views read that.
 */
#define SQL_HOLD_HISTORY                                                       \
	"LOCK annals_store.history_generation IN ACCESS SHARE MODE"

/* What "annals" connects to, for the caller to free. */
char *reader_url(GError **error);

/*
 * Connects there, starting the embedded database if it is stopped, and checks
 * that the schema is this program's.
 */
Db *reader_open(GError **error);

/* From now on that also refuses a role that could write. For servers. */
void reader_insist_on_read_only(void);

/* From now on a stopped database stays stopped. For the daemon. */
void reader_never_start_database(void);

/* Whether the database answers now. It starts none. */
gboolean reader_probe(GError **error);
