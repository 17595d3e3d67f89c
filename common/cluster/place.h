/*
 * common/cluster/place.h - what the files of this folder share
 */
#pragma once

#include <unistd.h>

#include "common/cluster/programs.h"

/* The port only names the socket: nothing listens on a network. */
#define CLUSTER_PORT "5432"
#define CLUSTER_SOCKET "/.s.PGSQL." CLUSTER_PORT

/* In the data folder: a link, if PostgreSQL's user cannot reach that. */
char *cluster_folder(void);

/* A name for the cluster's folder that is short enough for a socket address. */
char *cluster_short_path(GError **error);

/* Who owns the cluster's folder, and so runs its server. */
gboolean cluster_owner(Account *account, GError **error);

/* A descriptor, held while the cluster is created, started or stopped. */
typedef int ClusterLock;

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(ClusterLock, close, -1)

/* Returns -1 on failure. */
ClusterLock cluster_lock(GError **error);

/* Fails with errno's reason: could not VERB "PATH". */
gboolean cluster_fail_errno(GError **error, const char *verb, const char *path);
