/*
 * indexer/webhooks/work.h - doing what the stored events ask for
 */
#pragma once

#include "indexer/status.h"

/*
 * Tries each waiting event once, in order, after any other run that is at it.
 * An event's failure is reported and the others go on; the run then fails at
 * its end. The event is tried again by each run for a day.
 */
gboolean webhooks_work(Db *db, GError **error);

StatusFunc webhooks_status;
