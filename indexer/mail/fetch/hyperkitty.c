/*
 * indexer/mail/fetch/hyperkitty.c - Mailman 3's archive
 *
 * The source's URL ends in list/NAME@HOST/. It exports any span of days, and
 * does not say which have mail.
 */
#include "common/text/dates.h"
#include "indexer/mail/fetch/archive.h"

#define FIRST_YEAR 1990
#define SHA1_BYTES 20

static char *
period_url(const char *url, Period period)
{
	char start[DATE_SIZE], end[DATE_SIZE];

	return g_strconcat(url, "export/mail.mbox.gz?start=",
			   date_format_day(period.starts, start),
			   "&end=", date_format_day(period.ends, end), NULL);
}

/* Asking for each month of the years before would be 400 requests. */
static gboolean
discover(Discovery *discovery, GError **error G_GNUC_UNUSED)
{
	g_autoptr(GDateTime) added =
		g_date_time_new_from_unix_utc(discovery->source->created_at);
	int year = FIRST_YEAR;

	while (!discovery_names_months(discovery) &&
	       year < g_date_time_get_year(added)) {
		g_autofree char *key = g_strdup_printf("%d", year);
		Period period = period_of_months(year++, 1, 12);

		discovery_offer(discovery, key, period,
				period_url(discovery->url, period));
	}
	discovery_offer_months(discovery, year, period_url);
	return TRUE;
}

/* A thread goes by the SHA-1 of its first message's ID, in base 32. */
static char *
thread_url(const char *url, const char *message_id)
{
	g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA1);
	GString *result = g_string_new(url);
	guint8 digest[SHA1_BYTES + 1] = { 0 };
	gsize size = SHA1_BYTES;

	g_checksum_update(hash, (const guchar *)message_id, -1);
	g_checksum_get_digest(hash, digest, &size);
	g_string_append(result, "export/mail.mbox.gz?thread=");
	for (int bit = 0; bit < SHA1_BYTES * 8; bit += 5) {
		int pair = digest[bit / 8] << 8 | digest[bit / 8 + 1];

		g_string_append_c(result,
				  "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
					  [pair >> (11 - bit % 8) & 31]);
	}
	return g_string_free(result, FALSE);
}

const ArchiveType hyperkitty = {
	.name = "hyperkitty",
	.url_mark = "/list/[^/]+(@|%40)[^/]+/$",
	.discover = discover,
	.thread_url = thread_url,
	.makes_periods = TRUE,
};
