/*
 * common/text/dates.c - reading and writing dates and RFC 3339 times
 */
#include "common/text/dates.h"

#include <time.h>

#include "common/error.h"

/* RFC 3339 has four digits for the year. */
#define FIRST_SECOND G_GINT64_CONSTANT(-62135596800)
#define LAST_SECOND G_GINT64_CONSTANT(253402300799)

/* Each of these moves *at past what it accepts. */

static gboolean
take_char(const char **at, const char *any_of)
{
	if (**at == '\0' || !strchr(any_of, **at))
		return FALSE;
	++*at;
	return TRUE;
}

static gboolean
take_number(const char **at, int min_digits, int max_digits, int max,
	    int *value)
{
	int digits = 0;

	for (*value = 0; digits < max_digits && g_ascii_isdigit(**at); digits++)
		*value = *value * 10 + *(*at)++ - '0';
	return digits >= min_digits && *value <= max;
}

static gboolean
take_day(const char **at, struct tm *tm)
{
	int year, month, day;

	if (!take_number(at, 4, 4, 9999, &year) || !take_char(at, "-/") ||
	    !take_number(at, 1, 2, 12, &month) || !take_char(at, "-/") ||
	    !take_number(at, 1, 2, 31, &day))
		return FALSE;
	tm->tm_year = year - 1900;
	tm->tm_mon = month - 1;
	tm->tm_mday = day;
	return g_date_valid_dmy((GDateDay)day, month, (GDateYear)year);
}

static gboolean
take_clock(const char **at, struct tm *tm)
{
	if (!take_char(at, "Tt ") || !take_number(at, 1, 2, 23, &tm->tm_hour) ||
	    !take_char(at, ":") || !take_number(at, 2, 2, 59, &tm->tm_min))
		return FALSE;
	if (take_char(at, ":") && !take_number(at, 2, 2, 60, &tm->tm_sec))
		return FALSE;
	if (take_char(at, "."))
		*at += strspn(*at, "0123456789");
	return TRUE;
}

static gboolean
take_zone(const char **at, int *offset)
{
	int hours, minutes;

	take_char(at, " ");
	int sign = **at == '-' ? -1 : 1;
	if (!take_char(at, "+-")) {
		take_char(at, "Zz");
		return TRUE;
	}
	if (!take_number(at, 2, 2, 23, &hours))
		return FALSE;
	if (!take_number(at, take_char(at, ":") ? 2 : 0, 2, 59, &minutes))
		return FALSE;
	*offset = sign * (hours * 60 + minutes) * 60;
	return TRUE;
}

gboolean
date_parse(const char *text, gint64 *seconds, gboolean *whole_day,
	   GError **error)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(text));
	const char *at = trimmed;
	struct tm tm = { 0 };
	int offset = 0;
	gboolean valid = take_day(&at, &tm);
	gboolean has_clock = *at != '\0';

	if (valid && has_clock)
		valid = take_clock(&at, &tm) && take_zone(&at, &offset) && !*at;
	if (!valid)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"\"%s\" is not a date\n"
			"hint: Write a day as 2024-06-01, or a time as 2024-06-01T12:00:00Z.",
			text);
	*seconds = timegm(&tm) - offset;
	if (whole_day)
		*whole_day = !has_clock;
	return TRUE;
}

const char *
date_format_time(gint64 seconds, char buffer[DATE_SIZE])
{
	time_t time = CLAMP(seconds, FIRST_SECOND, LAST_SECOND);
	struct tm tm;

	gmtime_r(&time, &tm);
	g_snprintf(buffer, DATE_SIZE, "%04d-%02d-%02dT%02d:%02d:%02dZ",
		   tm.tm_year + 1900, tm.tm_mon + 1, tm.tm_mday, tm.tm_hour,
		   tm.tm_min, tm.tm_sec);
	return buffer;
}

const char *
date_format_day(gint64 seconds, char buffer[DATE_SIZE])
{
	date_format_time(seconds, buffer);
	buffer[strlen("YYYY-MM-DD")] = '\0';
	return buffer;
}
