/*
 * common/cluster/cluster.h - the embedded database
 *
 * A private cluster of the system's PostgreSQL, in the folder "postgres" of
 * the data folder. It listens on a unix socket in that folder, whose mode is
 * all that guards it unless it is shared. Any number of processes may call
 * these at once.
 */
#pragma once

#include <glib.h>

#define CLUSTER_SUPERUSER "postgres"

/* The database that every cluster has, from which others are made. */
#define CLUSTER_HOME "postgres"

/* Where its folder really is, for the caller to free. */
char *cluster_place(void);

/* Fails with ANNALS_ERROR_UNAVAILABLE if it has not been created. */
gboolean cluster_check_exists(GError **error);

/* How to connect to one of its databases, for the caller to free. */
char *cluster_url(const char *database, const char *role, GError **error);

/* Each of these does nothing if that is already so. */
gboolean cluster_create(GError **error);
gboolean cluster_start(GError **error);
gboolean cluster_stop(GError **error);

/* A second socket, on which one user of this machine may be the reader. */
typedef struct {
	const char *socket_dir;
	const char *reader;
} ClusterShare;

/*
 * Turns this process into its server, in place of any that runs. Returns only
 * on failure. "share" may be NULL.
 */
gboolean cluster_run(const ClusterShare *share, GError **error);

/* The major version of PostgreSQL that made it, or 0 on failure. */
int cluster_major(GError **error);

/* The one that a new cluster would have, or 0 if none is installed. */
int cluster_preferred_major(void);

/* Sets *pid to the server's process, or to -1 if it is stopped. */
gboolean cluster_find_server(GPid *pid, GError **error);
