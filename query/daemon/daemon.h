/*
 * query/daemon/daemon.h - a process that keeps the cache between commands
 *
 * A command checks its arguments and prints its result as it always does. Only
 * the step between, tool_call_run(), happens in the daemon. Nothing is printed
 * until the whole reply has come, and tools only read. So whatever goes wrong,
 * the command can still run the call itself.
 *
 * docs/daemon.md tells what users can rely on.
 */
#pragma once

#include "common/tool/tool.h"

/* Stands in for tool_call_run(), and starts a daemon if there is none. */
json_t *daemon_call_run(ToolCall *call, GError **error);

/* Is the daemon, until it is time to leave. Standard input is its socket. */
gboolean daemon_serve(const Tool *const *tools, GError **error);
