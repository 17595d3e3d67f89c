/*
 * common/json/write.c - JSON text, on one line
 */
#include "common/json/write.h"

#include "common/text/utf8.h"

/* The most that one byte can become: \u00XX. */
#define MAX_GROWTH 6

/* Room is made for a piece at a time, so that it stays small. */
#define PIECE_SIZE 4096

/* Copying sixteen bytes at once may write this far past the text. */
#define SLACK 32

typedef signed char Lanes __attribute__((vector_size(16)));

/* Makes room for "size" more bytes, to be ended by commit(). */
static char *
reserve(GString *out, gsize size)
{
	gsize length = out->len;

	if (length + size >= out->allocated_len) {
		g_string_set_size(out, length + size);
		out->len = length;
	}
	return out->str + length;
}

static void
commit(GString *out, char *end)
{
	*end = '\0';
	out->len = (gsize)(end - out->str);
}

/* Copies up to sixteen bytes; returns how many of them need no escape. */
static inline gsize
copy_plain(char *to, const char *from, gsize available)
{
	Lanes bytes;
	guint64 halves[2];

	if (available < sizeof bytes) {
		gsize n = 0;

		for (; n < available && g_ascii_isprint(from[n]) &&
		       from[n] != '"' && from[n] != '\\';
		     n++)
			to[n] = from[n];
		return n;
	}
	memcpy(&bytes, from, sizeof bytes);
	memcpy(to, &bytes, sizeof bytes);

	/* Bytes past ASCII are negative, so the first test finds them too. */
	Lanes special = (bytes < ' ') | (bytes == '"') | (bytes == '\\') |
			(bytes == 0x7f);
	memcpy(halves, &special, sizeof halves);
	for (gsize i = 0; i < 2; i++)
		if (halves[i])
			return i * 8 + (gsize)__builtin_ctzll(
					       GUINT64_TO_LE(halves[i])) /
					       8;
	return sizeof bytes;
}

static char *
put_escape(char *to, guchar byte)
{
	static const char hex[] = "0123456789abcdef";

	*to++ = '\\';
	if (byte == '"' || byte == '\\') {
		*to++ = (char)byte;
	} else if (byte == '\n' || byte == '\t') {
		*to++ = byte == '\n' ? 'n' : 't';
	} else {
		to = mempcpy(to, "u00", 3);
		*to++ = hex[byte >> 4];
		*to++ = hex[byte & 15];
	}
	return to;
}

/* Writes the character at *from, which copy_plain() stopped at. */
static inline char *
put_special(char *to, const char **from, const char *end, JsonStrings strings,
	    gboolean *changed)
{
	const char *at = (*from)++;
	guchar byte = (guchar)*at;

	if (byte == '"' || byte == '\\' || byte == '\n' || byte == '\t' ||
	    strings == JSON_LATIN1)
		return put_escape(to, byte);

	gsize size = utf8_char_size(at, (gsize)(end - at));
	if (size == 0) {
		*changed = TRUE;
		return stpcpy(to, UTF8_REPLACEMENT);
	}
	*from = at + size;
	if (strings == JSON_FILTERED && utf8_is_control(at, size)) {
		*changed = TRUE;
		return to;
	}
	return byte < ' ' ? put_escape(to, byte) : mempcpy(to, at, size);
}

gboolean
json_write_string(GString *out, const char *bytes, gsize size,
		  JsonStrings strings)
{
	const char *end = bytes + size;
	gboolean changed = FALSE;

	g_string_append_c(out, '"');
	while (bytes < end) {
		gsize piece = MIN((gsize)(end - bytes), PIECE_SIZE);
		const char *stop = bytes + piece;
		char *to = reserve(out, piece * MAX_GROWTH + SLACK);

		while (bytes < stop) {
			gsize plain =
				copy_plain(to, bytes, (gsize)(end - bytes));

			to += plain;
			bytes += plain;
			if (plain < sizeof(Lanes) && bytes < end)
				to = put_special(to, &bytes, end, strings,
						 &changed);
		}
		commit(out, to);
	}
	g_string_append_c(out, '"');
	return changed;
}

static void
write_integer(GString *out, gint64 value)
{
	char digits[24];
	char *end = digits + sizeof digits;
	char *at = end;
	guint64 rest = value < 0 ? -(guint64)value : (guint64)value;

	do {
		*--at = (char)('0' + rest % 10);
		rest /= 10;
	} while (rest);
	if (value < 0)
		*--at = '-';
	commit(out,
	       mempcpy(reserve(out, sizeof digits), at, (gsize)(end - at)));
}

static void
write_real(GString *out, double value)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	/* Prefer 0.1 to 0.10000000000000001 where it reads back the same. */
	g_ascii_formatd(text, sizeof text, "%.15g", value);
	if (g_ascii_strtod(text, NULL) != value)
		g_ascii_dtostr(text, sizeof text, value);
	g_string_append(out, text);
}

static gboolean
write_object(GString *out, json_t *object, JsonStrings strings)
{
	gboolean changed = FALSE;

	g_string_append_c(out, '{');
	for (void *member = json_object_iter(object); member;) {
		changed |= json_write_string(out, json_object_iter_key(member),
					     json_object_iter_key_len(member),
					     strings);
		g_string_append_c(out, ':');
		changed |= json_write(out, json_object_iter_value(member),
				      strings);
		member = json_object_iter_next(object, member);
		if (member)
			g_string_append_c(out, ',');
	}
	g_string_append_c(out, '}');
	return changed;
}

static gboolean
write_array(GString *out, const json_t *array, JsonStrings strings)
{
	gboolean changed = FALSE;

	g_string_append_c(out, '[');
	for (gsize i = 0, n = json_array_size(array); i < n; i++) {
		if (i > 0)
			g_string_append_c(out, ',');
		changed |= json_write(out, json_array_get(array, i), strings);
	}
	g_string_append_c(out, ']');
	return changed;
}

gboolean
json_write(GString *out, const json_t *value, JsonStrings strings)
{
	switch (json_typeof(value)) {
	case JSON_OBJECT:
		return write_object(out, (json_t *)value, strings);
	case JSON_ARRAY:
		return write_array(out, value, strings);
	case JSON_STRING:
		return json_write_string(out, json_string_value(value),
					 json_string_length(value), strings);
	case JSON_INTEGER:
		write_integer(out, json_integer_value(value));
		break;
	case JSON_REAL:
		write_real(out, json_real_value(value));
		break;
	case JSON_TRUE:
		g_string_append(out, "true");
		break;
	case JSON_FALSE:
		g_string_append(out, "false");
		break;
	case JSON_NULL:
		g_string_append(out, "null");
		break;
	}
	return FALSE;
}

gsize
json_size(const json_t *value)
{
	g_autoptr(GString) text = g_string_new(NULL);

	json_write(text, value, JSON_REPAIRED);
	return text->len;
}
