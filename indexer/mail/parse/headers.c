/*
 * indexer/mail/parse/headers.c - the header of a message or of a MIME part
 */
#include "indexer/mail/parse/headers.h"

#include "common/mail/raw.h"
#include "common/text/utf8.h"
#include "indexer/mail/parse/charset.h"
#include "indexer/mail/parse/transfer.h"

/* Far more than any field that is read as text needs. */
#define MAX_TEXT_BYTES 32768

#define NAME(text)                                                             \
	{                                                                      \
		text, sizeof(text) - 1                                         \
	}

static const Span names[FIELD_COUNT] = {
	[FIELD_ARCHIVED_AT] = NAME("archived-at"),
	[FIELD_BEEN_THERE] = NAME("x-beenthere"),
	[FIELD_CC] = NAME("cc"),
	[FIELD_CONTENT_DISPOSITION] = NAME("content-disposition"),
	[FIELD_CONTENT_LENGTH] = NAME("content-length"),
	[FIELD_CONTENT_TYPE] = NAME("content-type"),
	[FIELD_DATE] = NAME("date"),
	[FIELD_FROM] = NAME("from"),
	[FIELD_IN_REPLY_TO] = NAME("in-reply-to"),
	[FIELD_LIST_ID] = NAME("list-id"),
	[FIELD_LIST_POST] = NAME("list-post"),
	[FIELD_MAILING_LIST] = NAME("x-mailing-list"),
	[FIELD_MESSAGE_ID] = NAME("message-id"),
	[FIELD_ORIGINAL_FROM] = NAME("x-original-from"),
	[FIELD_RECEIVED] = NAME("received"),
	[FIELD_REFERENCES] = NAME("references"),
	[FIELD_REPLY_TO] = NAME("reply-to"),
	[FIELD_SENDER] = NAME("sender"),
	[FIELD_SUBJECT] = NAME("subject"),
	[FIELD_SUPERSEDES] = NAME("supersedes"),
	[FIELD_TO] = NAME("to"),
	[FIELD_TRANSFER_ENCODING] = NAME("content-transfer-encoding"),
};

static void
keep_field(Headers *headers, Span name, Span value)
{
	for (int i = 0; i < FIELD_COUNT; i++)
		if (names[i].size == name.size && !headers->fields[i].size &&
		    names[i].data[0] == (name.data[0] | 0x20) &&
		    !g_ascii_strncasecmp(name.data, names[i].data, name.size))
			headers->fields[i] = span_trim(value);
}

Headers
headers_of_part(Span part)
{
	Headers headers = { .body = part };

	for (Span name, value; raw_take_field(&headers.body, &name, &value);)
		keep_field(&headers, name, value);
	return headers;
}

Headers
headers_of_message(Span message)
{
	return headers_of_part(raw_skip_envelope(message));
}

int
headers_count_essential(const Headers *headers)
{
	static const Field essential[] = { FIELD_FROM, FIELD_DATE,
					   FIELD_SUBJECT, FIELD_MESSAGE_ID,
					   FIELD_RECEIVED };
	int count = 0;

	for (gsize i = 0; i < G_N_ELEMENTS(essential); i++)
		count += headers->fields[essential[i]].size > 0;
	return count;
}

/*
 * GMime drops the base64 words that follow one with padding, though a
 * character may span the two. So each word reaches it in the Q encoding, under
 * the charset that its label means, and closed if a mailer cut the field short.
 */
static gboolean
respell_word(const GMatchInfo *match, GString *out, gpointer data G_GNUC_UNUSED)
{
	g_autofree char *label = g_match_info_fetch(match, 1);
	g_autofree char *encoding = g_match_info_fetch(match, 2);
	g_autofree char *text = g_match_info_fetch(match, 3);

	g_string_append_printf(out, "=?%s?Q?", charset_name(label));
	if (byte_in(*encoding, "Bb")) {
		g_autoptr(GString) buffer = g_string_new(NULL);

		/* A space within the word is a fold, and no footer. */
		Span bytes = transfer_decode(
			GMIME_CONTENT_ENCODING_BASE64,
			span_of(g_strdelimit(text, " ", '\n')), buffer);

		for (gsize i = 0; i < bytes.size; i++)
			g_string_append_printf(out, "=%02X",
					       (guchar)bytes.data[i]);
	} else {
		g_string_append(out, text);
	}
	g_string_append(out, "?=");
	return FALSE;
}

/* =?charset*language?encoding?text?= */
static gpointer
compile_encoded_word(gpointer unused G_GNUC_UNUSED)
{
	return g_regex_new("=\\?([^?*]*+)[^?]*+\\?([BbQq])\\?(.*?)(?:\\?=|\\z)",
			   G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
}

static char *
respell_words(Span value)
{
	static GOnce word = G_ONCE_INIT;

	if (!span_find(value, "=?"))
		return span_dup(value);
	return g_regex_replace_eval(g_once(&word, compile_encoded_word, NULL),
				    value.data, (gssize)value.size, 0, 0,
				    respell_word, NULL, NULL);
}

static void
collapse_space(char *text)
{
	char *out = text;

	for (const char *in = text; *in; in++) {
		if ((guchar)*in > ' ' && *in != '\x7f')
			*out++ = *in;
		else if (out > text && out[-1] != ' ')
			*out++ = ' ';
	}
	if (out > text && out[-1] == ' ')
		out--;
	*out = '\0';
}

char *
header_text(Span value)
{
	if (!value.size)
		return g_strdup("");
	charset_start();

	g_autofree char *words =
		respell_words(span_head(value, MAX_TEXT_BYTES));
	g_autofree char *decoded = g_mime_utils_header_decode_text(NULL, words);
	char *text = g_utf8_make_valid(utf8_skip_bom(decoded), -1);

	collapse_space(text);
	return text;
}
