/*
 * common/cli/flags.h - command-line words, to JSON arguments
 *
 *	--start-line 5	--start-line=5	-n 5	-n5	-iw
 *	--diff		--no-diff	--diff=false	--
 *
 * Only the spelling is checked here: params_check() does the rest.
 */
#pragma once

#include "common/tool/tool.h"

/* Parameters, and the object that takes their values. */
typedef struct {
	const ToolParam *params;
	json_t *values;
} FlagSet;

/*
 * Reads words from *argv, and moves it on. "sets" ends with { 0 }, and the
 * first that knows a flag gets it. Operands go to the first set, or with
 * "stop_at_operand" end the reading. Fails with ANNALS_ERROR_USAGE.
 */
gboolean flags_parse(char ***argv, const FlagSet *sets,
		     gboolean stop_at_operand, GError **error);
