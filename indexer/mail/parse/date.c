/*
 * indexer/mail/parse/date.c - when a message was sent
 *
 * GMime's parser knows only America's zones and takes an unknown one for UTC,
 * which moves much old mail by hours.
 */
#include "indexer/mail/parse/date.h"

#include <time.h>

#include "common/text/dates.h"

#define MAX_DAYS_AHEAD 2
#define MAX_DAYS_BEHIND 400

typedef struct {
	int year, month, day; /* -1 until seen */
	guint hour, minute, second;
	int zone; /* minutes east */
	gboolean has_time, has_offset;
} Date;

static const struct {
	const char *name;
	int minutes;
} zones[] = {
	{ "HST", -600 },   { "AKST", -540 }, { "AKDT", -480 }, { "PST", -480 },
	{ "PDT", -420 },   { "MST", -420 },  { "MDT", -360 },  { "CST", -360 },
	{ "CDT", -300 },   { "EST", -300 },  { "EDT", -240 },  { "AST", -240 },
	{ "ADT", -180 },   { "NST", -210 },  { "NDT", -150 },  { "BRT", -180 },
	{ "WEST", 60 },	   { "BST", 60 },    { "CET", 60 },    { "MET", 60 },
	{ "MEZ", 60 },	   { "CEST", 120 },  { "MEST", 120 },  { "MESZ", 120 },
	{ "METDST", 120 }, { "EET", 120 },   { "SAST", 120 },  { "EEST", 180 },
	{ "MSK", 180 },	   { "MSD", 240 },   { "IST", 330 },   { "HKT", 480 },
	{ "SGT", 480 },	   { "AWST", 480 },  { "JST", 540 },   { "KST", 540 },
	{ "ACST", 570 },   { "AEST", 600 },  { "AEDT", 660 },  { "NZST", 720 },
	{ "NZDT", 780 },
};

static void
read_word(Date *date, Span word)
{
	static const char *const months[] = { "jan", "feb", "mar", "apr",
					      "may", "jun", "jul", "aug",
					      "sep", "oct", "nov", "dec" };

	for (int i = 0; i < 12; i++)
		if (span_starts_nocase(word, months[i]))
			date->month = i + 1;
	if (span_is_nocase(word, "pm") && date->hour < 12)
		date->hour += 12;
	if (span_is_nocase(word, "am") && date->hour == 12)
		date->hour = 0;
	if (date->has_offset)
		return;
	if (span_is_nocase(word, "dst"))
		date->zone += 60;
	for (gsize i = 0; i < G_N_ELEMENTS(zones); i++)
		if (span_is_nocase(word, zones[i].name))
			date->zone = zones[i].minutes;
}

/* +0530, +05:30, -700 or +2. */
static void
take_offset(Date *date, Span *text)
{
	int sign = text->data[0] == '-' ? -1 : 1;
	guint hours, minutes = 0;

	*text = span_from(*text, 1);
	if (span_take_number(text, &hours) > 2) {
		minutes = hours % 100;
		hours /= 100;
	} else if (span_take(text, ":")) {
		span_take_number(text, &minutes);
	}
	if (!date->has_offset && hours < 24 && minutes < 60) {
		date->zone = sign * (int)(hours * 60 + minutes);
		date->has_offset = TRUE;
	}
}

/* What follows the hour and its colon. */
static void
take_time(Date *date, guint hour, Span *text)
{
	guint fraction;

	date->has_time = TRUE;
	date->hour = hour;
	*text = span_trim_start(span_from(*text, 1));
	span_take_number(text, &date->minute);
	if (span_take(text, ":") || span_take(text, ".")) {
		*text = span_trim_start(*text);
		span_take_number(text, &date->second);
	}
	if (span_take(text, "."))
		span_take_number(text, &fraction);
}

/* 2001-06-12, 12.06.2001, or 6/13/2001 where only one reading is possible. */
static gboolean
take_numeric_date(Date *date, guint first, Span *text)
{
	char mark[] = { span_at(*text, 0), '\0' };
	Span rest = span_from(*text, 1);
	guint second, third;

	if (!byte_in(mark[0], "-./") || !span_take_number(&rest, &second) ||
	    !span_take(&rest, mark) || !span_take_number(&rest, &third))
		return FALSE;
	*text = rest;
	date->year = (int)(first > 31 ? first : third);
	date->month = (int)second;
	date->day = (int)(first > 31 ? third : first);
	if (first <= 12 && second > 12) {
		date->month = (int)first;
		date->day = (int)second;
	} else if (first <= 12 && first != second && mark[0] != '.') {
		date->month = -1;
	}
	return TRUE;
}

static void
take_number(Date *date, Span *text)
{
	guint number;
	gsize digits = span_take_number(text, &number);
	gboolean has_day = date->day >= 0;

	if (!has_day && take_numeric_date(date, number, text))
		return;
	if (!date->has_time &&
	    (span_at(*text, 0) == ':' || (has_day && span_at(*text, 0) == '.')))
		take_time(date, number, text);
	else if (!has_day && digits <= 2)
		date->day = (int)number;
	else if (date->year < 0)
		date->year = (int)number;
}

static gint64
to_seconds(Date date)
{
	/* Years were written as 99 and then as 00, or by mistake as 100. */
	if (date.year >= 0 && date.year < 200)
		date.year += date.year < 50 ? 2000 : 1900;
	if (date.year < 1990 || date.year >= 2100 || date.month < 1 ||
	    date.month > 12 || date.day < 1 ||
	    date.day > g_date_get_days_in_month(date.month, date.year) ||
	    date.hour > 24 || date.minute > 59 || date.second > 60)
		return 0;
	return timegm(&(struct tm){ .tm_year = date.year - 1900,
				    .tm_mon = date.month - 1,
				    .tm_mday = date.day,
				    .tm_hour = (int)date.hour,
				    .tm_min = (int)date.minute - date.zone,
				    .tm_sec = (int)date.second });
}

gint64
mail_date_parse(Span text)
{
	Date date = { .year = -1, .month = -1, .day = -1 };

	text = span_head(text, 200);
	while (text.size) {
		gsize letters = 0;

		while (g_ascii_isalpha(span_at(text, letters)))
			letters++;
		if (letters) {
			read_word(&date, span_head(text, letters));
			text = span_from(text, letters);
		} else if (g_ascii_isdigit(text.data[0])) {
			take_number(&date, &text);
		} else if (date.has_time && byte_in(text.data[0], "+-") &&
			   g_ascii_isdigit(span_at(text, 1))) {
			take_offset(&date, &text);
		} else {
			text = span_from(text, 1);
		}
	}
	return to_seconds(date);
}

/* When the last server took the message. */
static gint64
received_at(const Headers *headers)
{
	Span field = headers->fields[FIELD_RECEIVED];
	const char *mark =
		field.size ? memrchr(field.data, ';', field.size) : NULL;

	return mark ? mail_date_parse(span_between(mark, span_end(field))) : 0;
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
	gint64 received = received_at(headers);

	if (is_plausible(stated, arrived_at) && stated)
		return stated;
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
