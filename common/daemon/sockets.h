/*
 * common/daemon/sockets.h - the sockets of the daemons that keep commands'
 * caches
 *
 * Each daemon (see query/daemon) listens on a unix socket in the folder
 * "daemon" of the data folder. Only the data folder's owner has any.
 *
 * Commands work without a daemon, so nothing here reports why it failed: a
 * descriptor is then -1.
 */
#pragma once

#include <glib.h>
#include <unistd.h>

/* A peer that neither sends nor reads for so long is taken to hang. */
#define DAEMON_TIMEOUT_SECONDS 2

typedef int Descriptor;

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

/* The folder's path, for the caller to free. */
char *daemon_folder(void);

/* Fails unless it is this user's, and closed to all others. */
Descriptor daemon_open_folder(gboolean create);

/* A socket that does not listen yet, in place of any of that name. */
Descriptor daemon_bind(Descriptor folder, const char *name);

/* Both fail if the peer is another user. Reads and writes will time out. */
Descriptor daemon_connect(Descriptor folder, const char *name);
Descriptor daemon_accept(Descriptor listener);

/*
 * Ends the daemon at the other end, and waits for that. It has nothing to
 * save, and a command that it was answering does the work itself.
 */
void daemon_kill(Descriptor connection);

/* Ends all but the "kept" daemons that were last connected to. */
void daemon_stop_others(Descriptor folder, guint kept);
void daemon_stop_all(void);
