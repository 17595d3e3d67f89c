/*
 * indexer/mail/fetch/archive.c - what the kinds of archive have in common
 */
#include "indexer/mail/fetch/archive.h"

#include <time.h>

#include "common/text/dates.h"
#include "indexer/mail/parse/html.h"

/* Mail is held for moderation, and archives are rebuilt overnight. */
#define SETTLING_DAYS 3

const ArchiveType *
archive_type(const char *name, const char *url)
{
	static const ArchiveType *const types[] = { &pipermail, &hyperkitty,
						    &pgarchives,
						    &public_inbox };

	for (gsize i = 0; i < G_N_ELEMENTS(types); i++)
		if (name ? g_str_equal(name, types[i]->name) :
			   g_regex_match_simple(types[i]->url_mark, url, 0, 0))
			return types[i];
	return NULL;
}

Job *
discovery_add(Discovery *discovery, JobKind kind, const char *key, char *url)
{
	Job *job = g_new0(Job, 1);

	job->kind = kind;
	job->key = g_strdup(key);
	job->url = url;
	g_ptr_array_add(discovery->jobs, job);
	return job;
}

static gint64
month_start(int year, int month)
{
	return timegm(&(struct tm){
		.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = 1 });
}

Period
period_of_months(int year, int month, int count)
{
	return (Period){ month_start(year, month),
			 month_start(year, month + count) };
}

gboolean
period_parse_month(const char *text, Period *period)
{
	Span rest = span_of(text ? text : "");
	guint year, month;

	if (span_take_number(&rest, &year) != 4 || !span_take(&rest, "-") ||
	    span_take_number(&rest, &month) != 2 || rest.size || month < 1 ||
	    month > 12)
		return FALSE;
	*period = period_of_months((int)year, (int)month, 1);
	return TRUE;
}

static gboolean
overlap(Period a, Period b)
{
	return a.starts < b.ends && b.starts < a.ends;
}

gboolean
discovery_names_months(const Discovery *discovery)
{
	const json_t *config = discovery->source->config;

	return json_object_get(config, "months") ||
	       json_object_get(config, "from") || json_object_get(config, "to");
}

static gboolean
is_wanted(const Discovery *discovery, Period period)
{
	const json_t *config = discovery->source->config, *item;
	const json_t *months = json_object_get(config, "months");
	Period range = { G_MININT64, G_MAXINT64 }, month;
	gsize i;

	if (json_get_bool(config, "follow") &&
	    period.ends > discovery->source->created_at)
		return TRUE;
	if (!discovery_names_months(discovery))
		return !json_object_get(config, "seed_threads");
	json_array_foreach(months, i, item)
		if (period_parse_month(json_string_value(item), &month) &&
		    overlap(period, month))
			return TRUE;
	if (period_parse_month(json_get_text(config, "from"), &month))
		range.starts = month.starts;
	if (period_parse_month(json_get_text(config, "to"), &month))
		range.ends = month.ends;
	return !months && overlap(period, range);
}

void
discovery_offer(Discovery *discovery, const char *key, Period period, char *url)
{
	if (!is_wanted(discovery, period)) {
		g_free(url);
		return;
	}
	discovery_add(discovery, JOB_MONTH, key, url)->settles_at =
		period.ends + (gint64)SETTLING_DAYS * SECONDS_PER_DAY;
}

void
discovery_offer_months(Discovery *discovery, int first_year,
		       char *(*url_of)(const char *url, Period period))
{
	gint64 now = g_get_real_time() / G_USEC_PER_SEC;

	for (int month = 1; month_start(first_year, month) <= now; month++) {
		Period period = period_of_months(first_year, month, 1);
		char day[DATE_SIZE];

		date_format_day(period.starts, day);
		day[strlen("2024-06")] = '\0';
		discovery_offer(discovery, day, period,
				url_of(discovery->url, period));
	}
}

static void
on_element(void *context, const xmlChar *name, const xmlChar **attributes)
{
	if (!attributes || !g_str_equal(name, "a"))
		return;
	for (; *attributes; attributes += 2) {
		const char *link = (const char *)attributes[1];

		if (link && g_str_equal(*attributes, "href"))
			g_strv_builder_add(html_data(context), link);
	}
}

GStrv
read_links(Downloader *downloader, const char *url, GError **error)
{
	g_autoptr(GString) page =
		download_page(downloader, &(Download){ .url = url }, error);
	g_autoptr(GStrvBuilder) links = g_strv_builder_new();

	if (!page)
		return NULL;
	html_walk(span_of_string(page),
		  &(htmlSAXHandler){ .startElement = on_element }, links);
	return g_strv_builder_end(links);
}
