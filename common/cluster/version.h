/*
 * common/cluster/version.h - which PostgreSQL can run the embedded database
 *
 * Only the major version that made a cluster can read its files.
 */
#pragma once

#include <glib.h>

/* The path of that version's "postgres", for the caller to free. */
char *cluster_find_postgres(GError **error);
