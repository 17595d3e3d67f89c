/*
 * common/cli/tools.h - tools on the command line, for both programs
 */
#pragma once

#include "common/cli/command.h"

/* A file, or standard input for "-", without a byte order mark. */
GString *cli_read_input(const char *path, GError **error);

/* Finds the call's project and runs it, here or on a server. */
typedef json_t *(*ToolRunner)(ToolCall *call, const json_t *options,
			      GError **error);

/* A tool as a subcommand, with the options "json", "color" and "pager". */
gboolean cli_run_tool(const Tool *tool, ToolRunner run, const json_t *given,
		      const json_t *options, GError **error);

/* The command "call TOOL JSON". A refusal is printed, and then it fails. */
extern const ToolParam cli_call_params[];
gboolean cli_call(const Tool *const *tools, ToolRunner run, const json_t *args,
		  GError **error);
