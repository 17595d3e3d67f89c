/*
 * query/commands/commands.h - the subcommands of annals
 */
#pragma once

#include "common/cli/command.h"

extern const Command call_command;
extern const Command daemon_run_command;
extern const Command daemon_stop_command;
extern const Command serve_command;

/* Any tool as a subcommand: a Program's run_tool. */
gboolean run_tool_command(const Tool *tool, const json_t *given,
			  const json_t *options, GError **error);
