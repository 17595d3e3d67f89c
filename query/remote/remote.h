/*
 * query/remote/remote.h - running a tool on someone's server
 */
#pragma once

#include "common/tool/tool.h"

/*
 * Returns what tool_call_run() would return there, to the byte. A URL without
 * a path, or with only /p/NAME, stands for the /mcp under it.
 */
json_t *remote_call_once(const char *url, ToolCall *call, GError **error);

/* The same, but a person gets a cut file, diff or message to its end. */
json_t *remote_call_run(const char *url, ToolCall *call, GError **error);
