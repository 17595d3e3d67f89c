/*
 * common/tool/limits.h - how long a tool's arguments may be
 *
 * Every text and every list has a limit: the one that its ToolParam declares,
 * or a default.
 */
#pragma once

#include "common/tool/tool.h"

/* Of a text, or of all the texts in a list or a structure together. */
gsize param_max_bytes(const ToolParam *param);

/* Of a list. */
gsize param_max_items(const ToolParam *param);

/*
 * Fails with ANNALS_ERROR_LIMIT if an argument in "given", which may be NULL,
 * is too long. It reads no text, so it may come before any other check.
 */
gboolean params_check_limits(const ToolParam *params, const json_t *given,
			     GError **error);
