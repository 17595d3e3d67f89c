/*
 * common/cluster/notify.h - telling systemd that the database is ready
 *
 * PostgreSQL does so itself only if it was built for systemd, as Debian's is
 * and conda-forge's is not.
 */
#pragma once

#include <glib.h>

/*
 * Call it just before this process becomes the server. If NOTIFY_SOCKET is set,
 * it leaves a process that reports there once the server takes connections, and
 * then ends. The unit needs NotifyAccess=all.
 */
gboolean cluster_notify_when_ready(GError **error);
