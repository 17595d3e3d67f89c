/*
 * indexer/sync/run.h - bringing the sources up to date
 */
#pragma once

#include "common/db/db.h"

/*
 * Runs the jobs of every enabled list, or of the source "name", and with
 * "history" the repository's too. A job's failure is reported and the others go
 * on; the run then fails at its end.
 */
gboolean sources_run(Db *db, const char *name, gboolean history,
		     GError **error);
