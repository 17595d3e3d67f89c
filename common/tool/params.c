/*
 * common/tool/params.c - checking arguments, and describing them in JSON Schema
 */
#include "common/tool/params.h"

#include <math.h>

#include "common/error.h"
#include "common/json/write.h"
#include "common/text/nearest.h"
#include "common/text/utf8.h"
#include "common/tool/limits.h"
#include "common/tool/shape.h"

/* Of a caller's value or name that a message quotes. */
#define MAX_QUOTED 80

/* Far past any limit, yet safe to convert and to add to. */
#define HUGE_NUMBER 4e18

typedef struct {
	json_t *notes;
	json_t *problems; /* of the PARAM_JSON arguments so far */
	gboolean command_line;
	GError **error;
} Check;

const ToolParam *
params_find(const ToolParam *params, const char *name)
{
	for (; params && params->name; params++)
		if (g_str_equal(params->name, name))
			return params;
	return NULL;
}

/* What does not convert stays a string, for params_check() to refuse. */
static json_t *
convert(const ToolParam *param, const char *text)
{
	gint64 number;
	char *end;
	json_t *value = NULL;

	if (param->type == PARAM_JSON)
		value = json_loads(text, 0, NULL);
	if (param->type == PARAM_REAL) {
		double real = g_ascii_strtod(text, &end);

		value = *text && !*end ? json_real(real) : NULL;
	}
	if (value)
		return value;
	if (param->type == PARAM_INT &&
	    g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &number,
				     NULL))
		return json_integer(number);
	if (param->type == PARAM_BOOL &&
	    (g_str_equal(text, "true") || g_str_equal(text, "false")))
		return json_boolean(text[0] == 't');
	return json_text(text);
}

void
param_store(const ToolParam *param, const char *text, json_t *values)
{
	if (param->type == PARAM_TEXTS)
		json_append_to(values, param->name, json_text(text));
	else
		json_put(values, param->name, convert(param, text));
}

char *
param_flag(const ToolParam *param)
{
	return g_strdelimit(g_strconcat("--", param->name, NULL), "_", '-');
}

char *
param_operand(const ToolParam *param)
{
	return g_ascii_strup(
		param->placeholder ? param->placeholder : param->name, -1);
}

static char *
spell(const Check *check, const ToolParam *param)
{
	if (!check->command_line)
		return g_strdup(param->name);
	return param->positional ? param_operand(param) : param_flag(param);
}

static AnnalsError
error_code(const Check *check)
{
	return check->command_line ? ANNALS_ERROR_USAGE : ANNALS_ERROR_INVALID;
}

static json_t *
refuse(const Check *check, const ToolParam *param, const json_t *value,
       const char *rule)
{
	g_autofree char *name = spell(check, param);
	g_autoptr(GString) quoted = g_string_new(NULL);

	json_write(quoted, value, JSON_REPAIRED);
	gsize shown = utf8_prefix_bytes(quoted->str, quoted->len, MAX_QUOTED);
	return fail_null(check->error, error_code(check),
			 "invalid %s %.*s%s: must be %s", name, (int)shown,
			 quoted->str, shown < quoted->len ? "…" : "", rule);
}

static json_t *
check_text(const Check *check, const ToolParam *param, json_t *value)
{
	if (param->takes_id && json_is_integer(value))
		return json_sprintf("%" JSON_INTEGER_FORMAT,
				    json_integer_value(value));
	if (!json_is_string(value))
		return refuse(check, param, value,
			      param->type == PARAM_TEXTS ?
				      "a string or an array of strings" :
				      "a string");
	if (strlen(json_string_value(value)) != json_string_length(value))
		return refuse(check, param, value, "text without a NUL");
	return json_incref(value);
}

static json_t *
check_texts(const Check *check, const ToolParam *param, json_t *value)
{
	g_autoptr(json_t) texts = json_array();
	gboolean many = json_is_array(value);
	gsize count = many ? json_array_size(value) : 1;

	if (count == 0 && param->required)
		return refuse(check, param, value, "at least one string");
	for (gsize i = 0; i < count; i++) {
		json_t *text = check_text(
			check, param, many ? json_array_get(value, i) : value);

		if (!text)
			return NULL;
		json_array_append_new(texts, text);
	}
	return g_steal_pointer(&texts);
}

static char *
describe_range(const ToolParam *param)
{
	if (param->max == 0)
		return g_strdup_printf(
			"a whole number, at least %" G_GINT64_FORMAT,
			param->min);
	return g_strdup_printf("a whole number from %" G_GINT64_FORMAT
			       " to %" G_GINT64_FORMAT,
			       param->min, param->max);
}

static json_t *
check_int(const Check *check, const ToolParam *param, json_t *value)
{
	double real = json_number_value(value);
	gint64 given = json_is_integer(value) ?
			       json_integer_value(value) :
			       (gint64)CLAMP(real, -HUGE_NUMBER, HUGE_NUMBER);
	gint64 kept = CLAMP(given, param->min,
			    param->max ? param->max : (gint64)HUGE_NUMBER);
	gboolean whole = json_is_number(value) && real == floor(real);

	if (whole && kept == given)
		return json_integer(kept);
	if (!whole || param->strict || !check->notes) {
		g_autofree char *rule = describe_range(param);

		return refuse(check, param, value, rule);
	}

	g_autofree char *name = spell(check, param);
	json_array_append_new(
		check->notes,
		json_sprintf("%s was %s from %" G_GINT64_FORMAT
			     " to its %s, %" G_GINT64_FORMAT ".",
			     name, kept < given ? "lowered" : "raised", given,
			     kept < given ? "maximum" : "minimum", kept));
	return json_integer(kept);
}

static json_t *
check_real(const Check *check, const ToolParam *param, json_t *value)
{
	double given = json_number_value(value);
	double kept = CLAMP(given, param->real.min,
			    param->real.max ? param->real.max : G_MAXDOUBLE);

	if (json_is_number(value) && kept == given)
		return json_real(kept);
	if (!json_is_number(value) || param->strict || !check->notes) {
		g_autofree char *rule =
			param->real.max ?
				g_strdup_printf("a number from %g to %g",
						param->real.min,
						param->real.max) :
				g_strdup_printf("a number, at least %g",
						param->real.min);

		return refuse(check, param, value, rule);
	}

	g_autofree char *name = spell(check, param);
	json_array_append_new(
		check->notes,
		json_sprintf("%s was %s from %g to its %s, %g.", name,
			     kept < given ? "lowered" : "raised", given,
			     kept < given ? "maximum" : "minimum", kept));
	return json_real(kept);
}

void
param_list_problems(const ToolParam *param, json_t *value, json_t *problems)
{
	gint64 length = (gint64)json_array_size(value);
	gboolean too_few = length < param->min;

	if (json_is_array(value) &&
	    (too_few || (param->max && length > param->max)))
		json_array_append_new(
			problems,
			json_sprintf("%s has %d items, and must have at %s %d",
				     param->name, (int)length,
				     too_few ? "least" : "most",
				     (int)(too_few ? param->min : param->max)));
	shape_list_problems(param->shape, param->name, value, problems);
}

static json_t *
check_json(const Check *check, const ToolParam *param, json_t *value)
{
	if (!param->checked_by_tool)
		param_list_problems(param, value, check->problems);
	return json_incref(value);
}

static json_t *
refuse_problems(const Check *check)
{
	g_autoptr(GString) list = g_string_new(NULL);
	json_t *problem;
	gsize i;

	json_array_foreach(check->problems, i, problem)
		g_string_append_printf(list, "\n  %s",
				       json_string_value(problem));
	return fail_null(check->error, error_code(check),
			 "invalid arguments:%s", list->str);
}

static json_t *
check_choice(const Check *check, const ToolParam *param, json_t *value)
{
	const char *text = json_string_value(value);

	for (const char *const *choice = param->choices; text && *choice;
	     choice++)
		if (g_ascii_strcasecmp(text, *choice) == 0)
			return json_text(*choice);

	g_autofree char *list = g_strjoinv(", ", (char **)param->choices);
	g_autofree char *rule = g_strconcat("one of ", list, NULL);
	return refuse(check, param, value, rule);
}

static json_t *
check_value(const Check *check, const ToolParam *param, json_t *value)
{
	switch (param->type) {
	case PARAM_TEXT:
		return check_text(check, param, value);
	case PARAM_TEXTS:
		return check_texts(check, param, value);
	case PARAM_INT:
		return check_int(check, param, value);
	case PARAM_REAL:
		return check_real(check, param, value);
	case PARAM_JSON:
		return check_json(check, param, value);
	case PARAM_CHOICE:
		return check_choice(check, param, value);
	case PARAM_BOOL:
		break;
	}
	return json_is_boolean(value) ?
		       value :
		       refuse(check, param, value, "true or false");
}

json_t *
param_default(const ToolParam *param)
{
	if (param->required || param->no_fallback)
		return NULL;
	if (param->type == PARAM_BOOL)
		return json_boolean(param->fallback);
	if (param->type == PARAM_CHOICE)
		return json_text(param->choices[0]);
	if (param->type == PARAM_INT && param->fallback >= param->min)
		return json_integer(param->fallback);
	if (param->type == PARAM_REAL &&
	    param->real.fallback >= param->real.min)
		return json_real(param->real.fallback);
	return NULL;
}

static gboolean
is_offered(const Check *check, const ToolParam *param)
{
	return param && (check->command_line || !param->print_only);
}

static gboolean
check_name(const Check *check, const ToolParam *params, const char *name)
{
	GError **error = check->error;
	g_autoptr(GString) all = NULL;
	Nearest nearest = { .wanted = name };

	if (is_offered(check, params_find(params, name)))
		return TRUE;

	all = g_string_new(NULL);
	for (; params && params->name; params++) {
		if (!is_offered(check, params))
			continue;
		nearest_offer(&nearest, params->name);
		g_string_append_printf(all, "%s%s", all->len ? ", " : "",
				       params->name);
	}

	int shown = (int)utf8_prefix_bytes(name, strlen(name), MAX_QUOTED);
	return fail(error, ANNALS_ERROR_INVALID,
		    "unknown argument \"%.*s\"\n"
		    "hint: The nearest one is \"%s\". All of them: %s.",
		    shown, name, nearest.best, all->str);
}

json_t *
params_check(const ToolParam *params, const json_t *given, json_t *notes,
	     gboolean command_line, GError **error)
{
	g_autoptr(json_t) problems = json_array();
	const Check check = { notes, problems, command_line, error };
	g_autoptr(json_t) args = json_object();
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)given, key, value)
		if (!check_name(&check, params, key))
			return NULL;

	for (const ToolParam *param = params; param && param->name; param++) {
		value = json_object_get(given, param->name);
		if (value && !json_is_null(value)) {
			value = check_value(&check, param, value);
			if (!value)
				return NULL;
		} else if (param->required) {
			g_autofree char *name = spell(&check, param);

			return fail_null(error, error_code(&check),
					 "missing argument %s\nhint: %s", name,
					 param->help);
		} else if (is_offered(&check, param)) {
			value = param_default(param);
		}
		if (value)
			json_put(args, param->name, value);
	}
	if (json_array_size(problems) > 0)
		return refuse_problems(&check);
	return g_steal_pointer(&args);
}

static json_t *
structure_schema(const ToolParam *param)
{
	json_t *schema = shape_argument_schema(param->shape);

	if (param->min)
		json_put_int(schema, "minItems", param->min);
	if (json_object_get(schema, "items"))
		json_put_int(schema, "maxItems",
			     (gint64)param_max_items(param));
	return schema;
}

/* JSON Schema counts characters, of which a text has no more than bytes. */
static json_t *
text_schema(const ToolParam *param)
{
	return json_pack("{s:s,s:I}", "type", "string", "maxLength",
			 (json_int_t)param_max_bytes(param));
}

static json_t *
type_schema(const ToolParam *param)
{
	switch (param->type) {
	case PARAM_TEXTS:
		return json_pack("{s:[o,{s:s,s:{s:s},s:I}]}", "anyOf",
				 text_schema(param), "type", "array", "items",
				 "type", "string", "maxItems",
				 (json_int_t)param_max_items(param));
	case PARAM_INT:
		return json_pack("{s:s,s:I,s:o*}", "type", "integer", "minimum",
				 (json_int_t)param->min, "maximum",
				 param->max ? json_integer(param->max) : NULL);
	case PARAM_REAL:
		return json_pack("{s:s,s:f,s:o*}", "type", "number", "minimum",
				 param->real.min, "maximum",
				 param->real.max ? json_real(param->real.max) :
						   NULL);
	case PARAM_JSON:
		return structure_schema(param);
	case PARAM_BOOL:
		return json_pack("{s:s}", "type", "boolean");
	case PARAM_CHOICE:
		return json_pack("{s:s,s:o}", "type", "string", "enum",
				 json_texts(param->choices));
	case PARAM_TEXT:
		break;
	}
	if (param->takes_id)
		return json_pack("{s:[o,{s:s}]}", "anyOf", text_schema(param),
				 "type", "integer");
	return text_schema(param);
}

/* JSON Schema has no word for the size of a structure. */
static json_t *
description(const ToolParam *param)
{
	if (!param->shape || !strstr(param->shape, "str"))
		return json_text(param->help);
	return json_sprintf("%s At most %zu bytes of text.", param->help,
			    param_max_bytes(param));
}

json_t *
params_schema(const ToolParam *params)
{
	json_t *schema = json_pack("{s:s}", "type", "object");
	json_t *properties = json_put_object(schema, "properties");

	for (const ToolParam *param = params; param && param->name; param++) {
		if (param->print_only)
			continue;

		json_t *property = type_schema(param);
		json_t *fallback = param_default(param);

		if (fallback)
			json_put(property, "default", fallback);
		json_put(property, "description", description(param));
		json_put(properties, param->name, property);
		if (param->required)
			json_append_to(schema, "required",
				       json_text(param->name));
	}
	json_put_bool(schema, "additionalProperties", FALSE);
	return schema;
}
