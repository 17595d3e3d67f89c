/*
 * query/tools/shared/functions.h - the functions that a diff touches, in
 * results
 */
#pragma once

#include "common/tool/printer.h"
#include "query/code/symbol_changes.h"

#define FUNCTIONS_PARAM                                                                           \
	{                                                                                         \
		.name = "functions", .type = PARAM_BOOL,                                          \
		.help = "List the functions that were added, removed, changed, renamed or moved." \
	}

#define FUNCTIONS_FIELDS                                                       \
	"functions?:[{name:str path:str line:int"                              \
	" status:(added|removed|renamed|moved|changed) signature:str"          \
	" old_name?:str old_path?:str old_signature?:str}] "

/*
 * Adds those if the call asks for them, for the changes that the filter, which
 * may be NULL, chooses.
 */
gboolean functions_put(json_t *result, const ToolCall *call, Store *store,
		       const GArray *changes, const PathFilter *filter,
		       GError **error);

void functions_print(Printer *out, const json_t *result);

/*
 * The new side of a change, or else the old, and what it was if that differs.
 */
void definition_change_put(json_t *object, const DefinitionChange *change);
