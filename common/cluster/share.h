/*
 * common/cluster/share.h - letting one other user read the embedded database
 */
#pragma once

#include "common/cluster/cluster.h"

/* Adds the options of "postgres" that share it, and writes what they name. */
gboolean cluster_share_options(const ClusterShare *share, GStrvBuilder *options,
			       GError **error);
