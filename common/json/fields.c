/*
 * common/json/fields.c - shorthands over jansson
 */
#include "common/json/fields.h"

#include "common/text/dates.h"

json_t *
json_text(const char *text)
{
	return text ? json_string_nocheck(text) : json_null();
}

json_t *
json_texts(const char *const *texts)
{
	json_t *array = json_array();

	for (; texts && *texts; texts++)
		json_array_append_new(array, json_text(*texts));
	return array;
}

void
json_put(json_t *object, const char *key, json_t *value)
{
	json_object_set_new_nocheck(object, key, value ? value : json_null());
}

void
json_put_text(json_t *object, const char *key, const char *text)
{
	json_put(object, key, json_text(text));
}

void
json_put_bytes(json_t *object, const char *key, const char *bytes, gsize size)
{
	json_put(object, key, json_stringn_nocheck(size ? bytes : "", size));
}

void
json_put_int(json_t *object, const char *key, gint64 value)
{
	json_put(object, key, json_integer(value));
}

void
json_put_real(json_t *object, const char *key, double value)
{
	json_put(object, key, json_real(value));
}

void
json_put_bool(json_t *object, const char *key, gboolean value)
{
	json_put(object, key, json_boolean(value));
}

void
json_put_time(json_t *object, const char *key, gint64 seconds)
{
	char buffer[DATE_SIZE];

	json_put_text(object, key, date_format_time(seconds, buffer));
}

void
json_put_date(json_t *object, const char *key, gint64 seconds)
{
	char buffer[DATE_SIZE];

	json_put_text(object, key, date_format_day(seconds, buffer));
}

json_t *
json_put_object(json_t *object, const char *key)
{
	json_t *member = json_object();

	json_put(object, key, member);
	return member;
}

json_t *
json_put_array(json_t *object, const char *key)
{
	json_t *member = json_array();

	json_put(object, key, member);
	return member;
}

json_t *
json_push_object(json_t *array)
{
	json_t *item = json_object();

	json_array_append_new(array, item);
	return item;
}

void
json_append_to(json_t *object, const char *key, json_t *value)
{
	json_t *array = json_object_get(object, key);

	json_array_append_new(array ? array : json_put_array(object, key),
			      value);
}

const char *
json_get_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

gint64
json_get_int(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

gboolean
json_get_bool(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_true(value);
}

gboolean
json_has_text(const json_t *object, const char *key, const char *text)
{
	return g_strcmp0(json_get_text(object, key), text) == 0;
}

GStrv
json_get_texts(const json_t *object, const char *key)
{
	const json_t *array = json_object_get(object, key);
	GStrv texts = g_new0(char *, json_array_size(array) + 1);

	for (gsize i = 0; i < json_array_size(array); i++)
		texts[i] =
			g_strdup(json_string_value(json_array_get(array, i)));
	return texts;
}
