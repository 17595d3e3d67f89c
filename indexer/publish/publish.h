/*
 * indexer/publish/publish.h - sending finished reviews out, each once
 *
 * The state "sending" is committed before each send. A run that finds it looks
 * the publication up where it was going, and sends it again only if it is
 * certainly not there.
 */
#pragma once

#include "indexer/status.h"

/*
 * Sends what is due under ANNALS_PUBLISH_POLICY, after any other run that is at
 * it. Without a policy it does nothing. A publication's failure is reported and
 * the others go on; the run then fails at its end.
 *
 * With a "dry_run" it appends what it would send to that, and changes nothing.
 */
gboolean publish_run(Db *db, GString *dry_run, GError **error);

/* Gives one that is unfinished or failed the state sent, skipped or waiting. */
gboolean publish_settle(Db *db, gint64 id, const char *state, GError **error);

StatusFunc publishing_status;

/* Fails if any publication is uncertain or has failed. */
gboolean publishing_check(Db *db, GError **error);
