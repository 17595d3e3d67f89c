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
	void (*apply_options)(const json_t *options);

	/* Called after it, before a failure is printed; or NULL. */
	void (*finish)(void);

	/* Runs a tool as a subcommand. "given" has not been checked. */
	gboolean (*run_tool)(const Tool *tool, const json_t *given,
			     const json_t *options, GError **error);
} Program;

/* All of main(): prints any failure, and returns the exit status. */
int program_main(const Program *program, char **argv);
