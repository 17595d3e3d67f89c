/*
 * common/json/pack.c - each value is its type, and then its content
 */
#include "common/json/pack.h"

#include "common/pack.h"

static void
put_uint(GString *out, guint64 value)
{
	guint8 bytes[PACK_MAX_BYTES];

	g_string_append_len(out, (char *)bytes, pack_uint_to(bytes, value));
}

static void
put_bytes(GString *out, const char *bytes, gsize size)
{
	put_uint(out, size);
	g_string_append_len(out, bytes, (gssize)size);
}

typedef union {
	double real;
	guint64 bits;
} Real;

void
json_pack_bytes(GString *out, const json_t *value)
{
	const char *key;
	json_t *item;
	gsize i;

	put_uint(out, json_typeof(value) + 1);
	if (json_is_object(value)) {
		put_uint(out, json_object_size(value));
		json_object_keylen_foreach((json_t *)value, key, i, item) {
			put_bytes(out, key, i);
			json_pack_bytes(out, item);
		}
	} else if (json_is_array(value)) {
		put_uint(out, json_array_size(value));
		json_array_foreach(value, i, item)
			json_pack_bytes(out, item);
	} else if (json_is_string(value)) {
		put_bytes(out, json_string_value(value),
			  json_string_length(value));
	} else if (json_is_integer(value)) {
		put_uint(out, (guint64)json_integer_value(value));
	} else if (json_is_real(value)) {
		put_uint(out, (Real){ .real = json_real_value(value) }.bits);
	}
}

static json_t *take_value(Unpacker *in);

static const char *
take_bytes(Unpacker *in, gsize *size)
{
	*size = unpack_uint(in);
	return (const char *)unpack_bytes(in, *size);
}

static json_t *
take_object(Unpacker *in)
{
	json_t *object = json_object();

	for (guint64 left = unpack_uint(in); left > 0 && !in->damaged; left--) {
		gsize size;
		const char *key = take_bytes(in, &size);

		json_object_setn_new_nocheck(object, key, size, take_value(in));
	}
	return object;
}

static json_t *
take_array(Unpacker *in)
{
	json_t *array = json_array();

	for (guint64 left = unpack_uint(in); left > 0 && !in->damaged; left--)
		json_array_append_new(array, take_value(in));
	return array;
}

static json_t *
take_string(Unpacker *in)
{
	gsize size;
	const char *bytes = take_bytes(in, &size);

	return json_stringn_nocheck(bytes, size);
}

static json_t *
take_value(Unpacker *in)
{
	switch (unpack_uint(in) - 1) {
	case JSON_OBJECT:
		return take_object(in);
	case JSON_ARRAY:
		return take_array(in);
	case JSON_STRING:
		return take_string(in);
	case JSON_INTEGER:
		return json_integer((json_int_t)unpack_uint(in));
	case JSON_REAL:
		return json_real((Real){ .bits = unpack_uint(in) }.real);
	case JSON_TRUE:
		return json_true();
	case JSON_FALSE:
		return json_false();
	case JSON_NULL:
		return json_null();
	default:
		unpack_reject(in);
		return NULL;
	}
}

json_t *
json_unpack_bytes(const char *bytes, gsize size)
{
	Unpacker in = unpacker(bytes, size);
	g_autoptr(json_t) value = take_value(&in);

	return in.damaged ? NULL : g_steal_pointer(&value);
}
