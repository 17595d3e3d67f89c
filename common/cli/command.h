/*
 * common/cli/command.h - a subcommand is declared once
 *
 * Its flags and operands are declared like a tool's arguments, and are parsed,
 * checked and explained by the same code.
 */
#pragma once

#include "common/tool/tool.h"

typedef struct {
	const char *name;	 /* one word, or two: "history build" */
	const char *summary;	 /* one line */
	const char *description; /* more for --help, or NULL */
	const char *example;	 /* a command line, or NULL */
	const ToolParam *params; /* ends with { 0 }; or NULL */

	/*
	 * "args" has the value of --git-dir as "git_dir": read it with
	 * common/json/fields.h. A failure is printed, and the exit status is 2
	 * for ANNALS_ERROR_USAGE and otherwise 1.
	 */
	gboolean (*run)(const json_t *args, GError **error);
} Command;
