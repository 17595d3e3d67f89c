/*
 * common/tool/params.h - arguments, checked against their declaration
 *
 * A NULL list of parameters is an empty one.
 */
#pragma once

#include "common/tool/tool.h"

/*
 * Returns a new object: "given", which may be NULL, with the defaults filled
 * in and every PARAM_TEXTS as an array. A number out of range is clamped, with
 * a sentence added to "notes"; it is refused if "notes" is NULL. Fails with
 * ANNALS_ERROR_INVALID, or for a command line with ANNALS_ERROR_USAGE.
 */
json_t *params_check(const ToolParam *params, const json_t *given,
		     json_t *notes, gboolean command_line, GError **error);

/* NULL if there is none of that name. */
const ToolParam *params_find(const ToolParam *params, const char *name);

/* Adds a sentence for each fault of a PARAM_JSON's value. */
void param_list_problems(const ToolParam *param, json_t *value,
			 json_t *problems);

/* A new value, or NULL if there is no default. */
json_t *param_default(const ToolParam *param);

/* Adds a value as a command line or a URL spells it, and checks nothing. */
void param_store(const ToolParam *param, const char *text, json_t *values);

/* For the caller to free: "--start-line", or "PATH" for an operand. */
char *param_flag(const ToolParam *param);
char *param_operand(const ToolParam *param);

/* The JSON Schema of the arguments. */
json_t *params_schema(const ToolParam *params);
