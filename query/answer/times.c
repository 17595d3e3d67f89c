#include "query/answer/times.h"

#include "common/error.h"
#include "common/project/reader.h"
#include "common/text/dates.h"
#include "query/answer/old_ways.h"

/* A revision has no spaces, so git's spelling has dots, as in 2.weeks.ago. */
#define RELATIVE                                                                            \
	"^\\s*(?:(now|today|yesterday)|(\\d{1,4})[ .]*"                                     \
	"(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?|mo|months?|y|years?)" \
	"(?:[ .]+ago)?)\\s*$"

static GMatchInfo *
match_relative(const char *text)
{
	static GRegex *regex;
	g_autoptr(GMatchInfo) match = NULL;

	if (g_once_init_enter(&regex))
		g_once_init_leave(&regex,
				  g_regex_new(RELATIVE,
					      G_REGEX_CASELESS | G_REGEX_RAW, 0,
					      NULL));

	return g_regex_match(regex, text, 0, &match) ? g_steal_pointer(&match) :
						       NULL;
}

gboolean
time_is_relative(const char *text)
{
	g_autoptr(GMatchInfo) match = match_relative(text);

	return match != NULL;
}

/* NULL if that is before the year 1. */
static GDateTime *
go_back(GDateTime *now, int count, const char *unit)
{
	switch (g_ascii_tolower(unit[0])) {
	case 's':
		return g_date_time_add_seconds(now, -count);
	case 'h':
		return g_date_time_add_hours(now, -count);
	case 'd':
		return g_date_time_add_days(now, -count);
	case 'w':
		return g_date_time_add_weeks(now, -count);
	case 'y':
		return g_date_time_add_years(now, -count);
	default:
		return g_ascii_tolower(unit[1]) == 'i' ?
			       g_date_time_add_minutes(now, -count) :
			       g_date_time_add_months(now, -count);
	}
}

static gboolean
read_relative(const GMatchInfo *match, gint64 *seconds, gboolean *whole_day,
	      GError **error)
{
	g_autoptr(GDateTime) now = g_date_time_new_from_unix_utc(
		MIN(g_get_real_time() / G_USEC_PER_SEC, reader_fence() - 1));
	g_autofree char *word = g_match_info_fetch(match, 1);

	*seconds = g_date_time_to_unix(now);
	*whole_day = *word && g_ascii_strcasecmp(word, "now") != 0;
	if (*whole_day)
		*seconds -= *seconds % SECONDS_PER_DAY;
	if (g_ascii_strcasecmp(word, "yesterday") == 0)
		*seconds -= SECONDS_PER_DAY;
	if (*word)
		return TRUE;

	g_autofree char *count = g_match_info_fetch(match, 2);
	g_autofree char *unit = g_match_info_fetch(match, 3);
	if (g_ascii_strcasecmp(unit, "m") == 0)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"\"%s%s\" may be minutes or months\nhint: Write %smin or %smo.",
			count, unit, count, count);

	g_autoptr(GDateTime) then =
		go_back(now, (int)g_ascii_strtoll(count, NULL, 10), unit);
	*seconds = then ? g_date_time_to_unix(then) : 0;
	return TRUE;
}

gboolean
time_parse(const char *text, gboolean last_second, gint64 *seconds,
	   GError **error)
{
	gboolean whole_day = FALSE;

	if (!date_parse(text, seconds, &whole_day, NULL)) {
		g_autoptr(GMatchInfo) match = match_relative(text);

		if (!match)
			return fail(
				error, ANNALS_ERROR_INVALID,
				"\"%.200s\" is not a date\n"
				"hint: Write a day as 2024-06-01 or yesterday, a time as 2024-06-01T12:00:00Z, or an age as 12h, 7d, 2w, 3mo or 1y.",
				text);
		if (!read_relative(match, seconds, &whole_day, error))
			return FALSE;
	}
	if (whole_day && last_second)
		*seconds += SECONDS_PER_DAY - 1;
	return TRUE;
}

/* The range is to end after an "included" time, and else before it. */
static gboolean
read_time(const ToolCall *call, const char *name, gboolean included,
	  gint64 *seconds, GError **error)
{
	if (!tool_has_arg(call, name))
		return TRUE;
	if (!time_parse(tool_arg_text(call, name), included, seconds, error)) {
		g_prefix_error(error, "%s: ", name);
		return FALSE;
	}
	*seconds += included;
	return TRUE;
}

gboolean
time_range_read(ToolCall *call, TimeRange *range, GError **error)
{
	*range = (TimeRange){ 0, END_OF_TIME };
	if (!read_time(call, "since", FALSE, &range->since, error) ||
	    !read_time(call, "until", has_old_way(call, INCLUDES_UNTIL),
		       &range->until, error))
		return FALSE;
	range->until = MIN(range->until, reader_fence());
	if (tool_has_arg(call, "since") && range->since >= range->until)
		tool_note(
			call,
			"since is not before until, so nothing lies between them.");
	return TRUE;
}
