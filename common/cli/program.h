/*
 * common/cli/program.h - a program made of subcommands
 */
#pragma once

#include "common/cli/command.h"

typedef struct {
	const char *name;
	const char *summary;
	const char *sibling; /* a sentence on what the other program is for */
	const Command *const *commands; /* ends with NULL */
	const Tool *const *tools;	/* ends with NULL; or NULL */

	/*
	 * Flags that go before or after any subcommand, unless it has one of
	 * the same name. A command finds them among its arguments.
	 */
	const ToolParam *options;

	/* Called before any subcommand runs; or NULL. */
	gboolean (*apply_options)(const json_t *options, GError **error);

	/* Called after it, with any failure before that is printed; or NULL. */
	void (*finish)(GError *failure);

	/* Runs a tool as a subcommand. "given" has not been checked. */
	gboolean (*run_tool)(const Tool *tool, const json_t *given,
			     const json_t *options, GError **error);
} Program;

/* Both programs have this option. */
#define PROJECT_OPTION(text)                                                   \
	{                                                                      \
		.name = "project", .type = PARAM_TEXT, .placeholder = "NAME",  \
		.help = (text)                                                 \
	}

/* What it or else ANNALS_PROJECT names; NULL if neither does. */
const char *program_project(const json_t *options);

/* All of main(): prints any failure, and returns the exit status. */
int program_main(const Program *program, char **argv);
