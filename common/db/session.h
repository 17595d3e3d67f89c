/*
 * common/db/session.h - whether a connection has a session of its own
 *
 * A pooler such as PgBouncer, in its transaction mode, lends each transaction
 * whichever of its sessions is free. Settings, prepared statements and advisory
 * locks then stay behind, with the next client.
 */
#pragma once

#include "common/db/db.h"

/*
 * Finds out by trying, and leaves nothing in any session. "url" is what "db"
 * was connected with. Without a pooler, it costs one round trip.
 */
gboolean session_is_shared(Db *db, const char *url, gboolean *shared,
			   GError **error);
