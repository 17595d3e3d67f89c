/*
 * common/tool/shape.c - declared shapes, to JSON Schema and against values
 */
#include "common/tool/shape.h"

#include "common/error.h"
#include "common/text/nearest.h"

#define MAX_PROBLEMS 100

static const struct {
	const char *declared, *schema;
} scalars[] = {
	{ "str", "string" },   { "int", "integer" }, { "num", "number" },
	{ "bool", "boolean" }, { "any", NULL },
};

static json_t *parse_type(const char **at);

static gboolean
take(const char **at, const char *token)
{
	*at += strspn(*at, " \t\n,");
	if (!g_str_has_prefix(*at, token))
		return FALSE;
	*at += strlen(token);
	return TRUE;
}

static void
expect(const char **at, const char *token)
{
	if (!take(at, token))
		g_error("declaration lacks \"%s\" at: %s", token, *at);
}

static json_t *
parse_fields(const char **at)
{
	json_t *schema = json_pack("{s:s}", "type", "object");

	if (take(at, "*:")) {
		json_put(schema, "additionalProperties", parse_type(at));
		return schema;
	}

	json_t *properties = json_put_object(schema, "properties");
	json_t *required = json_put_array(schema, "required");
	while (take(at, "") && **at && **at != '}') {
		g_autofree char *name = g_strndup(*at, strcspn(*at, "?: "));

		*at += strlen(name);
		if (!take(at, "?"))
			json_array_append_new(required, json_text(name));
		expect(at, ":");
		json_put(properties, name, parse_type(at));
	}
	return schema;
}

static json_t *
parse_scalar(const char **at)
{
	for (gsize i = 0; i < G_N_ELEMENTS(scalars); i++)
		if (take(at, scalars[i].declared))
			return json_pack("{s:s*}", "type", scalars[i].schema);
	g_error("declaration has no type at: %s", *at);
}

static json_t *
parse_choices(const char **at)
{
	g_autofree char *list = g_strndup(*at, strcspn(*at, ")"));
	g_auto(GStrv) choices = g_strsplit(list, "|", 0);

	*at += strlen(list);
	return json_pack("{s:s,s:o}", "type", "string", "enum",
			 json_texts((const char *const *)choices));
}

static json_t *
parse_type(const char **at)
{
	json_t *schema;

	if (take(at, "[")) {
		schema = json_pack("{s:s,s:o}", "type", "array", "items",
				   parse_type(at));
		expect(at, "]");
	} else if (take(at, "{")) {
		schema = parse_fields(at);
		expect(at, "}");
	} else if (take(at, "(")) {
		schema = parse_choices(at);
		expect(at, ")");
	} else {
		schema = parse_scalar(at);
	}

	const char *type = json_get_text(schema, "type");
	if (take(at, "?") && type) {
		json_put(schema, "type", json_pack("[s,s]", type, "null"));
		json_array_append_new(json_object_get(schema, "enum"),
				      json_null());
	}
	return schema;
}

json_t *
shape_schema(const char *fields)
{
	const char *shared =
		"next_list_page?:int list_totals?:{*:int} notes?:[str]";
	g_autoptr(json_t) more = parse_fields(&shared);
	json_t *schema = parse_fields(&fields);

	if (*fields)
		g_error("declaration goes on at: %s", fields);
	json_object_update_missing(json_object_get(schema, "properties"),
				   json_object_get(more, "properties"));
	return schema;
}

json_t *
shape_argument_schema(const char *type)
{
	json_t *schema = parse_type(&type);

	if (*type)
		g_error("declaration goes on at: %s", type);
	return schema;
}

static gboolean
has_type(const json_t *value, const json_t *type)
{
	static const char *const names[] = {
		[JSON_OBJECT] = "object", [JSON_ARRAY] = "array",
		[JSON_STRING] = "string", [JSON_INTEGER] = "integer",
		[JSON_REAL] = "number",	  [JSON_TRUE] = "boolean",
		[JSON_FALSE] = "boolean", [JSON_NULL] = "null",
	};

	if (json_is_array(type))
		return has_type(value, json_array_get(type, 0)) ||
		       json_is_null(value);
	return g_str_equal(json_string_value(type),
			   names[json_typeof(value)]) ||
	       (json_is_integer(value) &&
		g_str_equal(json_string_value(type), "number"));
}

typedef struct {
	ShapeFit fit;
	gboolean is_argument;
	GString *path; /* of the value in hand */
	json_t *problems;
} Walk;

static void check(Walk *walk, const json_t *schema, json_t *value);

static void G_GNUC_PRINTF(2, 3)
	report(const Walk *walk, const char *format, ...)
{
	va_list args;

	if (json_array_size(walk->problems) >= MAX_PROBLEMS)
		return;
	va_start(args, format);
	g_autofree char *fault = g_strdup_vprintf(format, args);
	va_end(args);

	g_autofree char *problem = g_strjoin(" ", walk->path->str, fault, NULL);
	json_array_append_new(walk->problems, json_text(problem));
}

static void
report_undeclared(const Walk *walk, json_t *properties, const char *key)
{
	Nearest nearest = { .wanted = key };
	const char *name;
	json_t *field;

	json_object_foreach(properties, name, field)
		nearest_offer(&nearest, name);
	if (nearest_is_close(&nearest))
		report(walk, "is not declared; the nearest field is \"%s\"",
		       nearest.best);
	else
		report(walk, "is not declared");
}

static gboolean
is_required(const json_t *schema, const char *key)
{
	json_t *name;
	gsize i;

	json_array_foreach(json_object_get(schema, "required"), i, name)
		if (g_str_equal(json_string_value(name), key))
			return TRUE;
	return FALSE;
}

static void
check_object(Walk *walk, const json_t *schema, json_t *object)
{
	json_t *properties = json_object_get(schema, "properties");
	gsize length = walk->path->len;
	const char *key;
	json_t *value;
	gsize i;

	json_array_foreach(json_object_get(schema, "required"), i, value) {
		if (json_object_get(object, json_string_value(value)))
			continue;
		g_string_append_printf(walk->path, ".%s",
				       json_string_value(value));
		report(walk, "is missing");
		g_string_truncate(walk->path, length);
	}

	json_object_foreach(object, key, value) {
		const json_t *field =
			properties ?
				json_object_get(properties, key) :
				json_object_get(schema, "additionalProperties");

		g_string_append_printf(walk->path, ".%.80s", key);
		if (!field && walk->fit == SHAPE_EXACTLY)
			report_undeclared(walk, properties, key);
		else if (!walk->is_argument || !json_is_null(value) ||
			 is_required(schema, key))
			check(walk, field, value);
		g_string_truncate(walk->path, length);
	}
}

static void
check_choice(const Walk *walk, const json_t *choices, json_t *value)
{
	g_autoptr(GString) list = g_string_new(NULL);
	json_t *choice;
	gsize i;

	json_array_foreach(choices, i, choice) {
		const char *name = json_string_value(choice);

		if (!name)
			continue;
		if (g_ascii_strcasecmp(name, json_string_value(value)) == 0) {
			if (walk->is_argument)
				json_string_set(value, name);
			return;
		}
		g_string_append_printf(list, "%s%s", i ? ", " : "", name);
	}
	report(walk, "must be one of %s", list->str);
}

static void
check(Walk *walk, const json_t *schema, json_t *value)
{
	const json_t *type = json_object_get(schema, "type");
	const json_t *choices = json_object_get(schema, "enum");
	gsize length = walk->path->len;
	json_t *item;
	gsize i;

	if (!type || json_array_size(walk->problems) >= MAX_PROBLEMS)
		return;
	if (!has_type(value, type)) {
		report(walk, "%s: it must be of type %s",
		       json_is_null(value) ? "is null" : "has another type",
		       json_string_value(json_is_array(type) ?
						 json_array_get(type, 0) :
						 type));
	} else if (json_is_object(value)) {
		check_object(walk, schema, value);
	} else if (json_is_array(value)) {
		json_array_foreach(value, i, item) {
			g_string_append_printf(walk->path, "[%zu]", i);
			check(walk, json_object_get(schema, "items"), item);
			g_string_truncate(walk->path, length);
		}
	} else if (json_is_string(value)) {
		if (walk->is_argument && strlen(json_string_value(value)) !=
						 json_string_length(value))
			report(walk, "holds a NUL");
		else if (choices)
			check_choice(walk, choices, value);
	}
}

gboolean
shape_check(const char *fields, const json_t *result, ShapeFit fit,
	    GError **error)
{
	g_autoptr(json_t) schema = shape_schema(fields);
	g_autoptr(json_t) problems = json_array();
	g_autoptr(GString) path = g_string_new("result");

	check(&(Walk){ fit, FALSE, path, problems }, schema, (json_t *)result);
	return json_array_size(problems) == 0 ||
	       fail(error, ANNALS_ERROR_SYSTEM,
		    "the result differs from its declaration: %s",
		    json_string_value(json_array_get(problems, 0)));
}

void
shape_list_problems(const char *type, const char *name, json_t *value,
		    json_t *problems)
{
	g_autoptr(json_t) schema = shape_argument_schema(type);
	g_autoptr(GString) path = g_string_new(name);

	check(&(Walk){ SHAPE_EXACTLY, TRUE, path, problems }, schema, value);
}
