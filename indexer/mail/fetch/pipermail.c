/*
 * indexer/mail/fetch/pipermail.c - Mailman 2's archive
 *
 * The source's URL is the list's page, which links a text file for each month,
 * or for each year, quarter, week or day.
 */
#include "common/error.h"
#include "common/span.h"
#include "common/text/dates.h"
#include "common/text/path.h"
#include "indexer/mail/fetch/archive.h"

static gboolean
parse_days(Span name, int count, Period *period)
{
	g_autofree char *text = NULL;

	if (name.size != strlen("20240603"))
		return FALSE;
	text = g_strdup_printf("%.4s-%.2s-%.2s", name.data, name.data + 4,
			       name.data + 6);
	if (!date_parse(text, &period->starts, NULL, NULL))
		return FALSE;
	period->ends = period->starts + (gint64)count * SECONDS_PER_DAY;
	return TRUE;
}

/* "2024-June", "2024", "2024q2", "Week-of-Mon-20240603" or "20240603". */
static char *
volume_key(Span name, Period *period)
{
	static const char *const months[] = {
		"January",   "February", "March",    "April",
		"May",	     "June",	 "July",     "August",
		"September", "October",	 "November", "December"
	};
	Span rest = name;
	guint year, quarter;

	if (span_take(&rest, "Week-of-Mon-"))
		return parse_days(rest, 7, period) ? span_dup(name) : NULL;
	if (span_take_number(&rest, &year) != 4)
		return !rest.size && parse_days(name, 1, period) ?
			       span_dup(name) :
			       NULL;
	for (int i = 0; i < 12; i++) {
		if (span_starts(rest, "-") &&
		    span_is(span_from(rest, 1), months[i])) {
			*period = period_of_months((int)year, i + 1, 1);
			return g_strdup_printf("%u-%02d", year, i + 1);
		}
	}
	*period = period_of_months((int)year, 1, 12);
	if (span_take(&rest, "q") && span_take_number(&rest, &quarter) == 1)
		*period = period_of_months((int)year, (int)quarter * 3 - 2, 3);
	return rest.size ? NULL : span_dup(name);
}

static gboolean
discover(Discovery *discovery, GError **error)
{
	g_auto(GStrv) links =
		read_links(discovery->downloader, discovery->url, error);
	gboolean has_volumes = FALSE;

	if (!links)
		return FALSE;
	for (char **link = links; *link; link++) {
		const char *name = path_base_name(*link);
		const char *extension = strchr(name, '.');
		g_autofree char *key = NULL;
		Period period;

		if (!g_strcmp0(extension, ".txt") ||
		    !g_strcmp0(extension, ".txt.gz"))
			key = volume_key(span_between(name, extension),
					 &period);
		if (!key)
			continue;
		has_volumes = TRUE;
		discovery_offer(discovery, key, period,
				g_strconcat(discovery->url, name, NULL));
	}
	return has_volumes ||
	       fail(error, ANNALS_ERROR_INVALID,
		    "\"%s\" links no volume of mail, and may be a login page\n"
		    "hint: Give the URL of a public list's table of months.",
		    discovery->url);
}

const ArchiveType pipermail = {
	.name = "pipermail",
	.url_mark = "/pipermail/",
	.discover = discover,
	.compresses_daily = TRUE,
	.scrubs_attachments = TRUE,
};
