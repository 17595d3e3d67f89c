/*
 * common/cli/help.h - what --help prints
 */
#pragma once

#include "common/cli/program.h"

/* The subcommands whose first word is "group", or all if that is NULL. */
void help_list(const Program *program, const Command *subcommands,
	       const char *group);

void help_subcommand(const Program *program, const Command *subcommand);

/* "annals blame [OPTION]... PATH", for the caller to free. */
char *help_synopsis(const Program *program, const Command *subcommand);
