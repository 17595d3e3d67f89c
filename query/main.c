/*
 * query/main.c - annals, the program that reads
 */
#include "common/cache/warmer.h"
#include "common/cli/program.h"
#include "query/commands/commands.h"
#include "query/tools/table.h"

static const Command *const commands[] = { &call_command, &serve_command,
					   &daemon_run_command,
					   &daemon_stop_command, NULL };

static const char *const colors[] = { "auto", "always", "never", NULL };

static const ToolParam options[] = {
	PROJECT_OPTION(
		"The project to ask. Default: ANNALS_PROJECT, else the one that has this work tree's commits, else \"default\"."),
	{ .name = "json",
	  .type = PARAM_BOOL,
	  .help = "Print the result as one JSON value." },
	{ .name = "server",
	  .type = PARAM_TEXT,
	  .placeholder = "URL",
	  .help = "Ask that Annals server rather than a database. Default: ANNALS_SERVER." },
	{ .name = "color",
	  .type = PARAM_CHOICE,
	  .choices = colors,
	  .help = "When to colour the output." },
	{ .name = "pager",
	  .type = PARAM_BOOL,
	  .fallback = TRUE,
	  .help = "Page the output on a terminal." },
	{ 0 }
};

static void
finish(G_GNUC_UNUSED GError *failure)
{
	warmer_stop();
}

int
main(G_GNUC_UNUSED int argc, char **argv)
{
	static const Program program = {
		.name = "annals",
		.summary =
			"Ask why the code is the way it is, of a project's history and its mailing list.",
		.sibling = "To load and sync data, use annals-index.",
		.commands = commands,
		.tools = query_tools,
		.options = options,
		.run_tool = run_tool_command,
		.finish = finish,
	};

	return program_main(&program, argv);
}
