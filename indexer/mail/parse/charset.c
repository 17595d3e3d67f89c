/*
 * indexer/mail/parse/charset.c - from a mailer's bytes to storable text
 */
#include "indexer/mail/parse/charset.h"

#include "common/text/utf8.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeParserOptions, g_mime_parser_options_free)

#define FALLBACKS "UTF-8", "WINDOWS-1252"

/* iconv has no such charset, so GMime goes on to the fallbacks. */
#define UNKNOWN "unknown-8bit"

const char *
charset_name(const char *label)
{
	/*
	 * Only the charsets of mail. Of iconv's others, CP949 and
	 * ISO-2022-CN-EXT make GMime read past a text that ends in a bad byte.
	 */
	static const char *const families[] = {
		"utf",	       "iso-8859",    "iso8859",     "iso_8859",
		"iso-2022-jp", "iso-2022-kr", "windows-125", "cp125",
		"windows-874", "cp8",	      "ibm8",	     "koi8",
		"mac",	       "tis",	      "gb",	     "cp936",
		"big5",	       "euc",	      "ks_c",	     NULL
	};
	static const struct {
		const char *label, *name;
	} meanings[] = {
		/* Mailers put this on Windows-1252 and on UTF-8. */
		{ "iso-8859-1", UNKNOWN },
		{ "iso8859-1", UNKNOWN },
		/* iconv's own Shift JIS has a yen sign for the backslash. */
		{ "shift_jis", "CP932" },
		{ "shift-jis", "CP932" },
		{ "sjis", "CP932" },
		/* Names that iconv lacks, or that the list above leaves out. */
		{ "cp932", "CP932" },
		{ "windows-31j", "CP932" },
		{ "cp949", "EUC-KR" },
		{ "cp950", "BIG5" },
		{ "latin2", "ISO-8859-2" },
		{ "win-1251", "WINDOWS-1251" },
		{ "iso-8859-8-i", "ISO-8859-8" },
	};

	if (!label)
		return UNKNOWN;

	/* As in "x-gbk", which iconv does not know. */
	if (span_starts_nocase(span_of(label), "x-"))
		label += strlen("x-");
	for (gsize i = 0; i < G_N_ELEMENTS(meanings); i++)
		if (!g_ascii_strcasecmp(label, meanings[i].label))
			return meanings[i].name;
	return span_starts_any_nocase(span_of(label), families) ? label :
								  UNKNOWN;
}

void
charset_start(void)
{
	static const char *fallbacks[] = { FALLBACKS, NULL };
	static gsize started;

	if (g_once_init_enter(&started)) {
		g_mime_init();
		g_mime_parser_options_set_fallback_charsets(
			g_mime_parser_options_get_default(), fallbacks);
		g_once_init_leave(&started, 1);
	}
}

/* NULL for the default ones. */
static GMimeParserOptions *
options_for(const char *label)
{
	static const char *const alone[] = { "UTF-8", "UTF-16", "ISO-2022",
					     NULL };
	static const char *const single_byte[] = {
		"ISO-8859", "ISO8859", "ISO_8859", "WINDOWS-", "CP125", "CP8",
		"IBM8",	    "KOI8",    "MAC",	   "TIS",      NULL
	};
	const char *name = charset_name(label);
	const char *charsets[] = { name, FALLBACKS, NULL };

	charset_start();
	if (g_str_equal(name, UNKNOWN))
		return NULL;

	/* A fallback would fit one damaged byte, and garble all the rest. */
	if (span_starts_any_nocase(span_of(name), alone))
		charsets[1] = NULL;

	/* These fit any bytes, also a patch in UTF-8 that was pasted in. */
	if (span_starts_any_nocase(span_of(name), single_byte)) {
		charsets[0] = "UTF-8";
		charsets[1] = name;
	}

	GMimeParserOptions *options = g_mime_parser_options_new();

	g_mime_parser_options_set_fallback_charsets(options, charsets);
	return options;
}

/* Windows' shell writes a diff as UTF-16, which only this mark declares. */
static gboolean
has_utf16_mark(Span bytes)
{
	return span_starts(bytes, "\xff\xfe") || span_starts(bytes, "\xfe\xff");
}

static gboolean
says_utf16(const char *label)
{
	return span_starts_nocase(span_of(charset_name(label)), "UTF-16");
}

/* UTF-16 has a NUL in each space and line end, so a label is not enough. */
gboolean
charset_is_wide(Span bytes, const char *label)
{
	return has_utf16_mark(bytes) ||
	       (says_utf16(label) && memchr(bytes.data, '\0', bytes.size));
}

/* GMime returns a C string, which a NUL of "width" bytes would cut short. */
static GString *
without_nuls(Span bytes, gsize width)
{
	GString *kept = g_string_sized_new(bytes.size);

	for (gsize i = 0; i + width <= bytes.size; i += width)
		if (bytes.data[i] || bytes.data[i + width - 1])
			g_string_append_len(kept, bytes.data + i,
					    (gssize)width);
	return kept;
}

/*
 * Ends every line with LF alone. Within a hunk's line, a lone CR is one of the
 * file's bytes, and a line end there would break the patch.
 */
static void
drop_carriage_returns(char *text)
{
	if (!strchr(text, '\r'))
		return;

	const char *first_hunk = strstr(text, "\n@@ -");
	gboolean in_hunk = FALSE;
	char *out = text;

	for (const char *in = text; *in; in++) {
		if (*in == '\n')
			in_hunk = first_hunk && in > first_hunk &&
				  byte_in(in[1], "+- ");
		if (*in != '\r')
			*out++ = *in;
		else if (in[1] != '\n' && in[1] != '\r')
			*out++ = in_hunk ? ' ' : '\n';
	}
	*out = '\0';
}

void
charset_append(GString *out, Span bytes, const char *label)
{
	if (!bytes.size)
		return;

	gboolean is_wide = charset_is_wide(bytes, label);

	if (has_utf16_mark(bytes))
		label = "UTF-16";
	else if (!is_wide && says_utf16(label))
		label = NULL;

	g_autoptr(GMimeParserOptions) options = options_for(label);
	g_autoptr(GString) kept = NULL;

	if (memchr(bytes.data, '\0', bytes.size)) {
		kept = without_nuls(bytes, is_wide ? 2 : 1);
		bytes = span_of_string(kept);
	}

	g_autofree char *converted =
		g_mime_utils_decode_8bit(options, bytes.data, bytes.size);
	const char *text = utf8_skip_bom(converted);

	drop_carriage_returns(converted);

	/* iconv passes numbers beyond Unicode, and PostgreSQL refuses them. */
	utf8_append_repaired(out, text, strlen(text));
}
