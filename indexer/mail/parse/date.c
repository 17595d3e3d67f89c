/*
 * indexer/mail/parse/date.c - when a message was sent
 */
#include "indexer/mail/parse/date.h"

#include <gmime/gmime.h>

#include "common/text/dates.h"

#define MAX_DAYS_AHEAD 2
#define MAX_DAYS_BEHIND 400
#define MAX_DATE_BYTES 200

/* The offset of a zone that GMime does not know, as 530 for +05:30; or 0. */
static int
zone_named(Span word)
{
	static const struct {
		const char *name;
		int offset;
	} zones[] = {
		{ "HST", -1000 }, { "AKST", -900 },  { "AKDT", -800 },
		{ "AST", -400 },  { "ADT", -300 },   { "NST", -330 },
		{ "NDT", -230 },  { "BRT", -300 },   { "WEST", 100 },
		{ "BST", 100 },	  { "CET", 100 },    { "MET", 100 },
		{ "MEZ", 100 },	  { "CEST", 200 },   { "MEST", 200 },
		{ "MESZ", 200 },  { "METDST", 200 }, { "EET", 200 },
		{ "SAST", 200 },  { "EEST", 300 },   { "MSK", 300 },
		{ "MSD", 400 },	  { "IST", 530 },    { "HKT", 800 },
		{ "SGT", 800 },	  { "AWST", 800 },   { "JST", 900 },
		{ "KST", 900 },	  { "ACST", 930 },   { "AEST", 1000 },
		{ "AEDT", 1100 }, { "NZST", 1200 },  { "NZDT", 1300 },
	};

	if (g_ascii_isupper(span_at(word, 1)))
		for (gsize i = 0; i < G_N_ELEMENTS(zones); i++)
			if (span_is(word, zones[i].name))
				return zones[i].offset;
	return 0;
}

/* Takes the offset off a word such as "-700", "GMT+2" or "09:07+05:30". */
static gboolean
take_offset(Span *word, int *offset)
{
	Span digits = *word;
	guint number, minutes = 0;

	while (digits.size && !byte_in(digits.data[0], "+-"))
		digits = span_from(digits, 1);

	Span before = span_between(word->data, digits.data);
	int sign = span_at(digits, 0) == '-' ? -1 : 1;

	digits = span_from(digits, 1);
	span_take(&before, "GMT");
	if (!g_ascii_isdigit(span_at(digits, 0)) ||
	    (before.size && !span_find(before, ":")))
		return FALSE;
	if (span_take_number(&digits, &number) <= 2) {
		if (span_take(&digits, ":"))
			span_take_number(&digits, &minutes);
		number = number * 100 + minutes % 100;
	}
	*word = before;
	*offset = sign * (int)number;
	return TRUE;
}

/*
 * GMime knows only the zones of the United States, and offsets that are a word
 * of four digits. It takes any other for UTC, which moves a message by hours.
 */
static GString *
respell_zones(Span text)
{
	GString *words = g_string_sized_new(MAX_DATE_BYTES);
	Span word;

	while ((word = span_take_word(&text)).size) {
		int offset = zone_named(word);

		if (offset) {
			offset += span_take(&text, " DST") ? 100 : 0;
			word.size = 0;
		}
		gboolean has_zone = offset || take_offset(&word, &offset);

		g_string_append_len(words, word.data, (gssize)word.size);
		g_string_append_c(words, ' ');
		if (has_zone)
			g_string_append_printf(words, "%+05d ", offset);
	}
	return words;
}

gint64
mail_date_parse(Span text)
{
	g_autoptr(GString) words =
		respell_zones(span_head(text, MAX_DATE_BYTES));
	g_autoptr(GDateTime) date = g_mime_utils_header_decode_date(words->str);
	int year = date ? g_date_time_get_year(date) : 0;

	if (year < 1990 || year >= 2100)
		return 0;

	/* GMime passes over these two words. */
	gint64 time = g_date_time_to_unix(date);

	if (g_date_time_get_hour(date) < 12 && strstr(words->str, " PM "))
		return time + SECONDS_PER_DAY / 2;
	if (g_date_time_get_hour(date) == 12 && strstr(words->str, " AM "))
		return time - SECONDS_PER_DAY / 2;
	return time;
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
