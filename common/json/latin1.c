/*
 * common/json/latin1.c - bytes that travelled as characters
 */
#include "common/json/latin1.h"

/* jansson has checked the UTF-8. */
static GString *
to_bytes(const char *text, gsize size)
{
	GString *bytes = g_string_sized_new(size);

	for (const char *at = text; at < text + size; at = g_utf8_next_char(at))
		g_string_append_c(bytes, (char)MIN(g_utf8_get_char(at), 0xff));
	return bytes;
}

json_t *
json_from_latin1(json_t *value)
{
	const char *key;
	json_t *copy, *item;
	gsize i;

	if (json_is_string(value)) {
		g_autoptr(GString) bytes = to_bytes(json_string_value(value),
						    json_string_length(value));

		return json_stringn_nocheck(bytes->str, bytes->len);
	}
	if (json_is_array(value)) {
		copy = json_array();
		json_array_foreach(value, i, item)
			json_array_append_new(copy, json_from_latin1(item));
		return copy;
	}
	if (!json_is_object(value))
		return json_incref(value);
	copy = json_object();
	json_object_foreach(value, key, item) {
		g_autoptr(GString) name = to_bytes(key, strlen(key));

		json_put(copy, name->str, json_from_latin1(item));
	}
	return copy;
}
