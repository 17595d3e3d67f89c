/*
 * common/pack.h - the variable-length integers of every packed format
 *
 * Seven bits a byte, low bits first, the top bit set on all but the last
 * byte. Signed numbers are folded first: 0, -1, 1, -2 become 0, 1, 2, 3.
 *
 * Stored bytes may be damaged, so an Unpacker never reads past its end: it
 * sets "damaged", ends, and yields zeros. Check the flag once, after the loop.
 */
#pragma once

#include <glib.h>

#define PACK_MAX_BYTES 10

typedef struct {
	const guint8 *next, *end;
	gboolean damaged;
} Unpacker;

/* Returns the number of bytes written, at most PACK_MAX_BYTES. */
static inline guint
pack_uint_to(guint8 *out, guint64 value)
{
	guint length = 0;

	for (; value >= 0x80; value >>= 7)
		out[length++] = (guint8)(value | 0x80);
	out[length++] = (guint8)value;
	return length;
}

static inline void
pack_uint(GByteArray *out, guint64 value)
{
	guint8 bytes[PACK_MAX_BYTES];

	g_byte_array_append(out, bytes, pack_uint_to(bytes, value));
}

static inline void
pack_int(GByteArray *out, gint64 value)
{
	pack_uint(out, ((guint64)value << 1) ^ (guint64)(value >> 63));
}

static inline Unpacker
unpacker(const void *data, gsize size)
{
	return (Unpacker){ data, (const guint8 *)data + size, FALSE };
}

static inline gboolean
unpack_more(const Unpacker *in)
{
	return in->next < in->end;
}

/* For a decoder that finds a value impossible. */
static inline void
unpack_reject(Unpacker *in)
{
	in->next = in->end;
	in->damaged = TRUE;
}

static inline guint64
unpack_uint(Unpacker *in)
{
	guint64 value = 0;

	for (guint shift = 0; shift < 64 && unpack_more(in); shift += 7) {
		guint8 byte = *in->next++;

		value |= (guint64)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	unpack_reject(in);
	return 0;
}

static inline gint64
unpack_int(Unpacker *in)
{
	guint64 folded = unpack_uint(in);

	return (gint64)(folded >> 1) ^ -(gint64)(folded & 1);
}

/* Borrows the next "size" bytes; NULL if there are fewer. */
static inline const guint8 *
unpack_bytes(Unpacker *in, guint64 size)
{
	const guint8 *bytes = in->next;

	if (size > (guint64)(in->end - in->next)) {
		unpack_reject(in);
		return NULL;
	}
	in->next += size;
	return bytes;
}
