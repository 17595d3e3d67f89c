/*
 * query/commands/tool.c - annals TOOL, and annals call
 */
#include "common/cli/program.h"
#include "common/cli/tools.h"
#include "common/tool/call.h"
#include "query/commands/commands.h"
#include "query/commands/worktree.h"
#include "query/daemon/daemon.h"
#include "query/remote/remote.h"
#include "query/tools/table.h"

/* Only the server knows its projects, but a file here may hold one's key. */
static json_t *
run_on_server(const char *server, const char *name, ToolCall *call,
	      GError **error)
{
	Project *project = project_load(name ? name : PROJECT_DEFAULT, error);

	if (!project)
		return NULL;
	project_use(project);
	return remote_call_run(server, call, error);
}

static json_t *
run_here(const char *name, ToolCall *call, GError **error)
{
	const Project *found = name || call->tool->scope == TOOL_FOR_SERVER ?
				       NULL :
				       worktree_project(call);

	if (found)
		json_put_text(call->args, "project", project_name(found));
	return tool_call_open(call, &(ProjectAccess){ 0 }, error) ?
		       daemon_call_run(call, error) :
		       NULL;
}

/* An empty --server or --project overrides its setting with none. */
static json_t *
run(ToolCall *call, const json_t *options, GError **error)
{
	const char *server = json_get_text(options, "server");
	const char *name = tool_arg_text(call, "project");

	if (!name && (name = program_project(options)))
		json_put_text(call->args, "project", name);
	if (name && !*name)
		name = NULL;
	if (!server)
		server = config_text("ANNALS_SERVER");
	return server && *server ? run_on_server(server, name, call, error) :
				   run_here(name, call, error);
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
