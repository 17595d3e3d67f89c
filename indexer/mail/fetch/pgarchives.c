/*
 * indexer/mail/fetch/pgarchives.c - postgresql.org's archive
 *
 * The source's URL is the site's. A list's page links its months, as
 * /list/NAME/mbox/NAME.YYYYMM.
 */
#include "common/error.h"
#include "common/mail/msgid.h"
#include "common/span.h"
#include "indexer/mail/fetch/archive.h"

static gboolean
discover(Discovery *discovery, GError **error)
{
	const char *list = discovery->source->name;
	g_autofree char *page =
		g_strconcat(discovery->url, "list/", list, "/", NULL);
	g_auto(GStrv) links = discovery_read_links(discovery, page, error);
	gboolean has_months = FALSE;

	if (!links)
		return FALSE;
	for (char **link = links; *link; link++) {
		Span digits = span_of(*link);
		g_autofree char *key = NULL;
		Period period;

		if (!span_take(&digits, list) || !span_take(&digits, ".") ||
		    digits.size != strlen("202406"))
			continue;
		key = g_strdup_printf("%.4s-%s", digits.data, digits.data + 4);
		if (!period_parse_month(key, &period))
			continue;
		has_months = TRUE;
		discovery_offer(discovery, key, period,
				g_strconcat(page, "mbox/", *link, NULL));
	}
	return has_months || fail(error, ANNALS_ERROR_INVALID,
				  "\"%s\" links no month of the list\n"
				  "hint: Check the source's name and URL.",
				  page);
}

static char *
thread_url(const char *url, const char *message_id)
{
	g_autofree char *id = msgid_escape(message_id);

	return g_strconcat(url, "message-id/mbox/", id, NULL);
}

const ArchiveType pgarchives = {
	.name = "pgarchives",
	.url_mark = "postgresql\\.org/|/list/[^/]+/$",
	.discover = discover,
	.thread_url = thread_url,
	.message_path = "message-id/",
	.wants_login = TRUE,
};
