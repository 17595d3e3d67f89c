/*
 * indexer/sync/config.h - a source's config, from the operator's arguments
 *
 * "args" are those of "source add". Mistakes are ANNALS_ERROR_USAGE. Nothing is
 * asked of the network.
 */
#pragma once

#include "indexer/sources/sources.h"

json_t *source_config_of_list(const json_t *args, GError **error);
json_t *source_config_of_repository(const json_t *args, GError **error);
