/*
 * common/cluster/cluster.h - the embedded database
 *
 * A private cluster of the system's PostgreSQL, in the folder "postgres" of
 * the data folder. It listens on a unix socket in that folder, whose mode is
 * all that guards it. Any number of processes may call these at once.
 */
#pragma once

#include <glib.h>

#define CLUSTER_SUPERUSER "postgres"

/* Whether it is the database in use, there being no ANNALS_DATABASE_URL. */
gboolean cluster_is_used(void);

/* Where its folder really is, for the caller to free. */
char *cluster_place(void);

/* Fails with ANNALS_ERROR_UNAVAILABLE if it has not been created. */
gboolean cluster_check_exists(GError **error);

/* How to connect to it as "role", for the caller to free. */
char *cluster_url(const char *role, GError **error);

/* Each of these does nothing if that is already so. */
gboolean cluster_create(GError **error);
gboolean cluster_start(GError **error);
gboolean cluster_stop(GError **error);

/* Sets *pid to the server's process, or to -1 if it is stopped. */
gboolean cluster_find_server(GPid *pid, GError **error);
