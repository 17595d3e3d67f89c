/*
 * common/json/fields.h - building and reading JSON objects
 *
 * Strings are stored as they are, valid UTF-8 or not: common/json/write.h
 * repairs them on the way out.
 */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "common/span.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* New values. A NULL text is JSON's null, and NULL texts an empty array. */
json_t *json_text(const char *text);
json_t *json_texts(const char *const *texts);

/* Takes over "value". */
void json_put(json_t *object, const char *key, json_t *value);

void json_put_text(json_t *object, const char *key, const char *text);
void json_put_bytes(json_t *object, const char *key, const char *bytes,
		    gsize size);
void json_put_int(json_t *object, const char *key, gint64 value);
void json_put_real(json_t *object, const char *key, double value);
void json_put_bool(json_t *object, const char *key, gboolean value);

/* From seconds since 1970: 2024-06-01T12:00:00Z, and 2024-06-01. */
void json_put_time(json_t *object, const char *key, gint64 seconds);
void json_put_date(json_t *object, const char *key, gint64 seconds);

/* These add an empty container and lend it to the caller to fill. */
json_t *json_put_object(json_t *object, const char *key);
json_t *json_put_array(json_t *object, const char *key);
json_t *json_push_object(json_t *array);

/* Takes over "value", and appends it to an array member, which it may add. */
void json_append_to(json_t *object, const char *key, json_t *value);

/* NULL, 0 or FALSE if the member is absent or of another type. Borrowed. */
const char *json_get_text(const json_t *object, const char *key);
gint64 json_get_int(const json_t *object, const char *key);
gboolean json_get_bool(const json_t *object, const char *key);

/* Whether the member is that string. */
gboolean json_has_text(const json_t *object, const char *key, const char *text);

/* An array of strings, for the caller to g_strfreev(); empty when absent. */
GStrv json_get_texts(const json_t *object, const char *key);

/* A string's bytes; none for any other value. */
static inline Span
json_span(const json_t *string)
{
	return (Span){ json_string_value(string), json_string_length(string) };
}
