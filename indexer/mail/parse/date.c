/*
 * indexer/mail/parse/date.c - when a message was sent
 */
#include "indexer/mail/parse/date.h"

#include <gmime/gmime.h>

#include "common/text/dates.h"

#define MAX_DAYS_AHEAD 2
#define MAX_DAYS_BEHIND 400
#define MAX_DATE_BYTES 200

/*
 * GMime knows only the zones of the United States and offsets of four digits.
 * It takes any other for UTC, which moves a message by hours. So this spells a
 * word such as "CEST", "-700" or "+05:30" in its way, and leaves others alone.
 */
static Span
respell_zone(Span word, char spelling[static sizeof "+0000"])
{
	static const struct {
		const char *name, *offset;
	} zones[] = {
		{ "HST", "-1000" },  { "AKST", "-0900" },   { "AKDT", "-0800" },
		{ "AST", "-0400" },  { "ADT", "-0300" },    { "NST", "-0330" },
		{ "NDT", "-0230" },  { "BRT", "-0300" },    { "WEST", "+0100" },
		{ "BST", "+0100" },  { "CET", "+0100" },    { "MET", "+0100" },
		{ "MEZ", "+0100" },  { "CEST", "+0200" },   { "MEST", "+0200" },
		{ "MESZ", "+0200" }, { "METDST", "+0200" }, { "EET", "+0200" },
		{ "SAST", "+0200" }, { "EEST", "+0300" },   { "MSK", "+0300" },
		{ "MSD", "+0400" },  { "IST", "+0530" },    { "HKT", "+0800" },
		{ "SGT", "+0800" },  { "AWST", "+0800" },   { "JST", "+0900" },
		{ "KST", "+0900" },  { "ACST", "+0930" },   { "AEST", "+1000" },
		{ "AEDT", "+1100" }, { "NZST", "+1200" },   { "NZDT", "+1300" },
	};

	if (g_ascii_isupper(span_at(word, 1)))
		for (gsize i = 0; i < G_N_ELEMENTS(zones); i++)
			if (span_is(word, zones[i].name))
				return span_of(zones[i].offset);
	if (!byte_in(word.data[0], "+-"))
		return word;

	const char *c = word.data;

	if (word.size == strlen("-700"))
		g_snprintf(spelling, sizeof "+0000", "%c0%.3s", *c, c + 1);
	else if (word.size == strlen("+05:30") && c[3] == ':')
		g_snprintf(spelling, sizeof "+0000", "%.3s%.2s", c, c + 4);
	else
		return word;
	return span_of(spelling);
}

gint64
mail_date_parse(Span text)
{
	g_autoptr(GString) words = g_string_sized_new(MAX_DATE_BYTES);
	char spelling[sizeof "+0000"];
	Span word;

	text = span_head(text, MAX_DATE_BYTES);
	while ((word = span_take_word(&text)).size) {
		word = respell_zone(word, spelling);
		g_string_append_len(words, word.data, (gssize)word.size);
		g_string_append_c(words, ' ');
	}

	g_autoptr(GDateTime) date = g_mime_utils_header_decode_date(words->str);
	int year = date ? g_date_time_get_year(date) : 0;

	return year >= 1990 && year < 2100 ? g_date_time_to_unix(date) : 0;
}

/* When the last server took the message. */
static gint64
received_at(const Headers *headers)
{
	Span field = headers->fields[FIELD_RECEIVED];
	const char *mark =
		field.size ? memrchr(field.data, ';', field.size) : NULL;

	return mark ? mail_date_parse(span_between(mark + 1, span_end(field))) :
		      0;
}

static gboolean
is_ahead(gint64 sent_at, gint64 arrived_at)
{
	return sent_at > arrived_at + (gint64)MAX_DAYS_AHEAD * SECONDS_PER_DAY;
}

static gboolean
is_plausible(gint64 sent_at, gint64 arrived_at)
{
	return !is_ahead(sent_at, arrived_at) &&
	       sent_at >=
		       arrived_at - (gint64)MAX_DAYS_BEHIND * SECONDS_PER_DAY;
}

gint64
mail_date_sent(const Headers *headers, gint64 arrived_at)
{
	gint64 stated = mail_date_parse(headers->fields[FIELD_DATE]);

	if (is_plausible(stated, arrived_at) && stated)
		return stated;

	gint64 received = received_at(headers);

	if (is_plausible(stated, received) && stated)
		return stated;

	/* Of the two, only Received has a zone. */
	if (received)
		return received;

	/*
	 * An archive that drops Received, as HyperKitty does, may have taken
	 * the message over from another archive years after it was sent.
	 */
	if (stated && !is_ahead(stated, arrived_at))
		return stated;
	return arrived_at ? arrived_at : stated;
}

gint64
mail_date_last_resort(Span message, gint64 seen_at)
{
	Headers headers = headers_of_message(message);
	gint64 sent_at = mail_date_sent(&headers, 0);
	gint64 now = g_get_real_time() / G_USEC_PER_SEC;

	return sent_at && sent_at <= now + SECONDS_PER_DAY ? 0 : seen_at;
}
