/*
 * common/tool/shape.c - result declarations, to JSON Schema and against results
 */
#include "common/tool/shape.h"

#include "common/error.h"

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
		g_error("result declaration lacks \"%s\" at: %s", token, *at);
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
	g_error("result declaration has no type at: %s", *at);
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
	} else {
		schema = parse_scalar(at);
	}

	const char *type = json_get_text(schema, "type");
	if (take(at, "?") && type)
		json_put(schema, "type", json_pack("[s,s]", type, "null"));
	return schema;
}

json_t *
shape_schema(const char *fields)
{
	json_t *schema = parse_fields(&fields);
	json_t *properties = json_object_get(schema, "properties");
	const char *notes = "[str]";

	if (*fields)
		g_error("result declaration goes on at: %s", fields);
	if (!json_object_get(properties, "notes"))
		json_put(properties, "notes", parse_type(&notes));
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

static gboolean check(const json_t *schema, json_t *value, ShapeFit fit,
		      GError **error);

static gboolean
check_object(const json_t *schema, json_t *object, ShapeFit fit, GError **error)
{
	const json_t *properties = json_object_get(schema, "properties");
	const char *key;
	json_t *value;
	gsize i;

	json_array_foreach(json_object_get(schema, "required"), i, value)
		if (!json_object_get(object, json_string_value(value)))
			return fail(error, ANNALS_ERROR_SYSTEM,
				    ".%s is missing", json_string_value(value));

	json_object_foreach(object, key, value) {
		const json_t *field =
			properties ?
				json_object_get(properties, key) :
				json_object_get(schema, "additionalProperties");

		if (!field && fit == SHAPE_EXACTLY)
			return fail(error, ANNALS_ERROR_SYSTEM,
				    ".%s is not declared", key);
		if (!check(field, value, fit, error)) {
			g_prefix_error(error, ".%s", key);
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean
check(const json_t *schema, json_t *value, ShapeFit fit, GError **error)
{
	const json_t *type = json_object_get(schema, "type");
	json_t *item;
	gsize i;

	if (!type)
		return TRUE;
	if (!has_type(value, type))
		return fail(error, ANNALS_ERROR_SYSTEM, " %s",
			    json_is_null(value) ? "is null" :
						  "has another type");
	json_array_foreach(value, i, item) {
		if (!check(json_object_get(schema, "items"), item, fit,
			   error)) {
			g_prefix_error(error, "[%zu]", i);
			return FALSE;
		}
	}
	return !json_is_object(value) ||
	       check_object(schema, value, fit, error);
}

gboolean
shape_check(const char *fields, const json_t *result, ShapeFit fit,
	    GError **error)
{
	g_autoptr(json_t) schema = shape_schema(fields);

	if (check(schema, (json_t *)result, fit, error))
		return TRUE;
	g_prefix_error(error,
		       "the result differs from its declaration: result");
	return FALSE;
}
