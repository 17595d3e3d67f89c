/*
 * query/commands/tool.c - annals TOOL, and annals call
 */
#include "common/cli/tools.h"
#include "common/config/config.h"
#include "common/tool/call.h"
#include "query/commands/commands.h"
#include "query/daemon/daemon.h"
#include "query/remote/remote.h"
#include "query/tools/table.h"

/* An empty --server overrides the setting, to ask the database after all. */
static json_t *
run(ToolCall *call, const json_t *options, GError **error)
{
	const char *server = json_get_text(options, "server");

	if (!server)
		server = config_text("ANNALS_SERVER");
	if (server && *server)
		return remote_call_run(server, call, error);
	return daemon_call_run(call, error);
}

gboolean
run_tool_command(const Tool *tool, const json_t *given, const json_t *options,
		 GError **error)
{
	return cli_run_tool(tool, run, given, options, error);
}

static gboolean
call_run(const json_t *args, GError **error)
{
	return cli_call(query_tools, run, args, error);
}

const Command call_command = {
	.name = "call",
	.summary =
		"Make one call as an MCP client would, and print its result.",
	.example =
		"annals call search '{\"query\": \"XLogInsert\", \"limit\": 5}'",
	.params = cli_call_params,
	.run = call_run,
};
