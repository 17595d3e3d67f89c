/*
 * indexer/mail/parse/charset.c - from a mailer's bytes to storable text
 */
#include "indexer/mail/parse/charset.h"

#include <errno.h>

#include "common/text/utf8.h"

typedef enum {
	NARROW,	   /* a byte a character */
	MULTIBYTE, /* ASCII, and sequences that can pass for UTF-8 */
	SHIFTED,   /* looks like ASCII, but is not */
	WIDE,
	UNDECLARED, /* the label says nothing that the bytes do not */
} Family;

typedef struct {
	const char *labels; /* letters and digits only, between spaces */
	const char *name;   /* iconv's */
	Family family;
} Charset;

static const Charset charsets[] = {
	{ " utf8 usascii ascii ansix341968 iso646us unicode11utf8 ", NULL,
	  UNDECLARED },
	{ " iso88591 88591 latin1 l1 cp1252 windows1252 ", NULL, UNDECLARED },
	{ " iso88599 latin5 ", "WINDOWS-1254", NARROW },
	{ " iso88598i iso88598e iso88598 ", "WINDOWS-1255", NARROW },
	{ " iso88596i iso88596e ", "ISO-8859-6", NARROW },
	{ " tis620 iso885911 windows874 ", "CP874", NARROW },
	{ " koi8r koi8 ", "KOI8-R", NARROW },
	{ " macroman mac ", "MACINTOSH", NARROW },
	{ " maccyrillic ", "MAC-CYRILLIC", NARROW },
	{ " macce ", "MAC-CENTRALEUROPE", NARROW },
	{ " gb2312 gb231280 gbk gb18030 cp936 ms936 windows936 euccn cngb chinese csgb2312 ",
	  "GB18030", MULTIBYTE },
	{ " big5 xbig5 cnbig5 csbig5 cp950 windows950 big5hkscs ", "BIG5-HKSCS",
	  MULTIBYTE },
	{ " euckr ksc56011987 ksc56011989 ksc5601 cp949 ms949 windows949 uhc korean ",
	  "CP949", MULTIBYTE },
	{ " shiftjis sjis mskanji cp932 ms932 windows31j windows932 ", "CP932",
	  MULTIBYTE },
	{ " eucjp ujis ", "EUC-JP-MS", MULTIBYTE },
	{ " iso2022jp iso2022jp1 iso2022jp2 csiso2022jp cp50220 cp50221 ",
	  "ISO-2022-JP-2", SHIFTED },
	{ " iso2022jp3 iso2022jp2004 ", "ISO-2022-JP-3", SHIFTED },
	{ " iso2022kr ", "ISO-2022-KR", SHIFTED },
	{ " iso2022cn ", "ISO-2022-CN-EXT", SHIFTED },
	{ " utf7 unicode11utf7 ", "UTF-7", SHIFTED },
	{ " utf16 utf16le ucs2 unicode ", "UTF-16LE", WIDE },
	{ " utf16be unicodefffe ", "UTF-16BE", WIDE },
};

/* " cp1252 " for "x-CP 1252". */
static char *
label_key(const char *label)
{
	GString *key = g_string_new(" ");

	if (!g_ascii_strncasecmp(label, "x-", 2))
		label += 2;
	for (; *label && *label != '*'; label++)
		if (g_ascii_isalnum(*label))
			g_string_append_c(key, g_ascii_tolower(*label));
	return g_string_free(g_string_append_c(key, ' '), FALSE);
}

static Charset
charset_by_label(const char *label, char spelling[static 32])
{
	g_autofree char *key = label_key(label);
	Span rest = span_of(key);
	guint number;

	if (span_is(rest, "  "))
		return (Charset){ .family = UNDECLARED };
	for (gsize i = 0; i < G_N_ELEMENTS(charsets); i++)
		if (strstr(charsets[i].labels, key))
			return charsets[i];
	if (span_take(&rest, " iso8859") && span_take_number(&rest, &number))
		g_snprintf(spelling, 32, "ISO-8859-%u", number);
	else if ((span_take(&rest, " windows") || span_take(&rest, " win") ||
		  span_take(&rest, " cp")) &&
		 span_take_number(&rest, &number))
		g_snprintf(spelling, 32, "CP%u", number);
	else
		g_strlcpy(spelling, label, MIN(32, strcspn(label, "*/") + 1));
	return (Charset){ .name = spelling, .family = NARROW };
}

/* Whether it begins with ASCII characters that each have a NUL beside them. */
static gboolean
is_unmarked_utf16(Span bytes)
{
	gsize first = bytes.data[0] == '\0';

	for (gsize i = 0; i < 16; i += 2)
		if (!g_ascii_isprint(span_at(bytes, i + first)) ||
		    span_at(bytes, i + 1 - first))
			return FALSE;
	return TRUE;
}

static Charset
charset_of(Span bytes, const char *label, char spelling[static 32])
{
	Charset charset = { .family = UNDECLARED };

	if (bytes.size >= 4 && (!memcmp(bytes.data, "\xff\xfe\0\0", 4) ||
				!memcmp(bytes.data, "\0\0\xfe\xff", 4)))
		return (Charset){ .name = "UTF-32", .family = WIDE };
	if (span_starts(bytes, "\xff\xfe") || span_starts(bytes, "\xfe\xff"))
		return (Charset){ .name = "UTF-16", .family = WIDE };
	if (is_unmarked_utf16(bytes))
		return (Charset){ .name = bytes.data[0] ? "UTF-16LE" :
							  "UTF-16BE",
				  .family = WIDE };
	if (label && !span_starts(bytes, UTF8_BOM))
		charset = charset_by_label(label, spelling);
	if (charset.family != WIDE && charset.family != SHIFTED &&
	    memchr(bytes.data, '\033', bytes.size) &&
	    span_find(bytes, "\033$B"))
		return (Charset){ .name = "ISO-2022-JP-2", .family = SHIFTED };
	if (charset.family == WIDE && !memchr(bytes.data, '\0', bytes.size))
		charset.family = UNDECLARED;
	return charset;
}

gboolean
charset_is_wide(Span bytes, const char *label)
{
	char spelling[32];

	return bytes.size && charset_of(bytes, label, spelling).family == WIDE;
}

/* What a reading as UTF-8 finds. */
typedef struct {
	gsize bad_bytes, characters, long_characters, high_bytes;
} Census;

static Census
take_census(Span bytes)
{
	Census census = { 0 };
	gsize i = 0;

	while (i < bytes.size) {
		guint64 eight;

		if (bytes.size - i >= sizeof eight) {
			memcpy(&eight, bytes.data + i, sizeof eight);
			if (!(eight & 0x8080808080808080)) {
				i += sizeof eight;
				continue;
			}
		}
		if ((guchar)bytes.data[i] < 0x80) {
			i++;
			continue;
		}

		gsize size = utf8_char_size(bytes.data + i, bytes.size - i);

		census.bad_bytes += size == 0;
		census.characters += size > 1;
		census.long_characters += size > 2;
		census.high_bytes += MAX(size, 1);
		i += MAX(size, 1);
	}
	return census;
}

/* Returns how many bytes were replaced, or -1 for an unknown charset. */
static gssize
append_converted(GString *out, Span bytes, const char *name)
{
	GIConv converter = g_iconv_open("UTF-8", name);
	char *in = (char *)bytes.data;
	gsize in_left = bytes.size;
	gssize replaced = 0;
	gboolean is_flushed = FALSE;

	if ((gssize)converter == -1)
		return -1;
	while (!is_flushed) {
		char buffer[4096], *next = buffer;
		gsize room = sizeof buffer;

		/* A converter may hold a letter back, in case of an accent. */
		is_flushed = in_left == 0;

		gboolean is_bad =
			g_iconv(converter, is_flushed ? NULL : &in, &in_left,
				&next, &room) == (gsize)-1 &&
			errno != E2BIG;

		g_string_append_len(out, buffer, next - buffer);
		if (is_bad && in_left) {
			g_string_append(out, UTF8_REPLACEMENT);
			in++;
			in_left--;
			replaced++;
		}
	}
	g_iconv_close(converter);
	return replaced;
}

/* Windows puts signs of its own in ISO-2022-JP, which iconv has only in EUC. */
static gssize
append_windows_jis(GString *out, Span bytes)
{
	g_autoptr(GString) euc = g_string_sized_new(bytes.size);
	guchar high_bit = 0;

	while (bytes.size) {
		if (span_take(&bytes, "\033$B") ||
		    span_take(&bytes, "\033$@")) {
			high_bit = 0x80;
		} else if (span_take(&bytes, "\033(B") ||
			   span_take(&bytes, "\033(J")) {
			high_bit = 0;
		} else {
			guchar byte = bytes.data[0];

			g_string_append_c(
				euc,
				(char)(byte > ' ' ? byte | high_bit : byte));
			bytes = span_from(bytes, 1);
		}
	}
	return append_converted(out, span_of_string(euc), "EUC-JP-MS");
}

/* Windows-1252, with any UTF-8 that a mailer or a list mixed into it. */
static void
append_western(GString *out, Span bytes, gboolean keep_utf8)
{
	static const gunichar2 c1[32] = {
		0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021,
		0x02c6, 0x2030, 0x0160, 0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd,
		0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
		0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178,
	};

	while (bytes.size) {
		guchar byte = bytes.data[0];
		gsize size =
			keep_utf8 ? utf8_char_size(bytes.data, bytes.size) : 0;

		if (size)
			g_string_append_len(out, bytes.data, (gssize)size);
		else if (byte >= 0x80 && byte < 0xa0)
			g_string_append_unichar(out, c1[byte - 0x80]);
		else
			g_string_append_unichar(out, byte);
		bytes = span_from(bytes, MAX(size, 1));
	}
}

/* FALSE, with nothing appended, if the bytes are not in that charset. */
static gboolean
append_as_declared(GString *out, Span bytes, Charset charset, Census census)
{
	gboolean is_utf8 = census.bad_bytes == 0;
	gsize start = out->len;

	if (charset.family == UNDECLARED ||
	    (charset.family == NARROW && is_utf8) ||
	    (charset.family != WIDE && is_utf8 && census.long_characters) ||
	    (charset.family == MULTIBYTE && !census.high_bytes))
		return FALSE;

	gssize replaced = append_converted(out, bytes, charset.name);
	if (replaced > 0 && charset.family == SHIFTED &&
	    span_find(bytes, "\033$B"))
		replaced = append_windows_jis(g_string_truncate(out, start),
					      bytes);

	gsize tolerated =
		census.high_bytes ? census.high_bytes / 4 : bytes.size;

	if (replaced >= 0 &&
	    (charset.family == WIDE || (gsize)replaced <= tolerated) &&
	    !take_census(span_between(out->str + start, out->str + out->len))
		     .bad_bytes)
		return TRUE;
	g_string_truncate(out, start);
	return FALSE;
}

/* Drops NULs and a byte order mark, and ends every line with LF alone. */
static void
normalize(GString *text, gsize start)
{
	Span added = span_between(text->str + start, text->str + text->len);
	gboolean has_bom = span_take(&added, UTF8_BOM);
	char *out = text->str + start;

	if (!has_bom && strcspn(added.data, "\r") == added.size)
		return;
	for (const char *in = added.data; in < span_end(added); in++) {
		if (*in == '\r' && in[1] != '\n' && in[1] != '\r')
			*out++ = '\n';
		else if (*in != '\r' && *in != '\0')
			*out++ = *in;
	}
	g_string_truncate(text, out - text->str);
}

void
charset_append(GString *out, Span bytes, const char *label)
{
	if (!bytes.size)
		return;

	char spelling[32];
	Charset charset = charset_of(bytes, label, spelling);
	Census census = take_census(bytes);
	gboolean says_utf8 = label && !g_ascii_strncasecmp(label, "utf", 3);
	gsize start = out->len;

	if (!append_as_declared(out, bytes, charset, census)) {
		if (census.bad_bytes)
			append_western(out, bytes,
				       says_utf8 || census.characters >=
							    census.bad_bytes);
		else
			g_string_append_len(out, bytes.data,
					    (gssize)bytes.size);
	}
	normalize(out, start);
}
