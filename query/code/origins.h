/*
 * query/code/origins.h - a step back from one version of a file
 */
#pragma once

#include "common/history/version.h"

/*
 * The Versions that this one was made from: at most one for each parent of its
 * commit, in their order, and none if the file was new.
 */
GPtrArray *version_origins(Store *store, const Version *version,
			   GError **error);
