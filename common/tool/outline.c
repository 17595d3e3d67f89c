/*
 * common/tool/outline.c - any JSON value, for a person to read
 */
#include "common/tool/printer.h"

#define INDENT 2

static void print_members(Printer *out, json_t *object, int indent,
			  gboolean in_list);

static gboolean
is_scalar(const json_t *value)
{
	return json_object_size(value) == 0 && json_array_size(value) == 0;
}

static void
print_scalar(Printer *out, const char *key, const json_t *value)
{
	if (json_is_string(value)) {
		print_bytes(out, STYLE_PLAIN, json_string_value(value),
			    json_string_length(value));
	} else if (json_is_boolean(value)) {
		print_format(out, STYLE_PLAIN,
			     json_is_true(value) ? "yes" : "no");
	} else if (json_is_integer(value) && g_str_has_suffix(key, "bytes")) {
		g_autofree char *size =
			g_format_size((guint64)json_integer_value(value));

		print_format(out, STYLE_PLAIN, "%s", size);
	} else if (json_is_number(value)) {
		print_format(out, STYLE_PLAIN, "%.15g",
			     json_number_value(value));
	} else {
		print_format(out, STYLE_FAINT, "none");
	}
	print_format(out, STYLE_PLAIN, "\n");
}

static void
print_items(Printer *out, const json_t *array, int indent)
{
	json_t *item;
	gsize i;

	json_array_foreach(array, i, item) {
		print_format(out, STYLE_PLAIN, "%*s- ", indent, "");
		if (is_scalar(item)) {
			print_scalar(out, "", item);
		} else if (json_is_object(item)) {
			print_members(out, item, indent + INDENT, TRUE);
		} else {
			print_format(out, STYLE_PLAIN, "\n");
			print_items(out, item, indent + INDENT);
		}
	}
}

/* In a list, the first member follows the dash. */
static void
print_members(Printer *out, json_t *object, int indent, gboolean in_list)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		g_autofree char *name = g_strdup(key);

		if (indent == 0 && g_str_equal(key, "notes"))
			continue;
		if (json_is_integer(value) && g_str_has_suffix(key, "_bytes"))
			name[strlen(name) - strlen("_bytes")] = '\0';
		print_format(out, STYLE_PLAIN, "%*s", in_list ? 0 : indent, "");
		print_format(out, indent ? STYLE_PLAIN : STYLE_HEADING,
			     "%s:", g_str_equal(name, "bytes") ? "size" : name);
		print_format(out, STYLE_PLAIN, is_scalar(value) ? " " : "\n");
		if (is_scalar(value))
			print_scalar(out, key, value);
		print_members(out, value, indent + INDENT, FALSE);
		print_items(out, value, indent + INDENT);
		in_list = FALSE;
	}
}

void
print_outline(Printer *out, const json_t *value)
{
	if (is_scalar(value))
		print_scalar(out, "", value);
	print_members(out, (json_t *)value, 0, FALSE);
	print_items(out, value, 0);
}
