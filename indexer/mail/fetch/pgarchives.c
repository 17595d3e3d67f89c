/*
 * indexer/mail/fetch/pgarchives.c - postgresql.org's archive
 *
 * The source's URL is the site's. A list's page links its months, as
 * /list/NAME/mbox/NAME.YYYYMM.
 */
#include "common/config/config.h"
#include "common/error.h"
#include "common/mail/msgid.h"
#include "common/span.h"
#include "common/text/dates.h"
#include "common/text/path.h"
#include "indexer/mail/fetch/archive.h"
#include "indexer/mail/parse/message.h"

/* Asking for more, one by one, is no kinder than asking for their month. */
#define MAX_NEW_MESSAGES 50

static gboolean
discover(Discovery *discovery, GError **error)
{
	const char *list = discovery->source->name;
	g_autofree char *page =
		g_strconcat(discovery->url, "list/", list, "/", NULL);
	g_auto(GStrv) links = read_links(discovery->downloader, page, error);
	gboolean has_months = FALSE;

	if (!links)
		return FALSE;
	for (char **link = links; *link; link++) {
		const char *name = path_base_name(*link);
		Span digits = span_of(name);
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
				g_strconcat(page, "mbox/", name, NULL));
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

/* The IDs of up to 200 messages before the end of the month, oldest first. */
static GPtrArray *
read_latest_ids(const Fetch *fetch, Period month, GError **error)
{
	g_autoptr(GString) page = g_string_new(NULL);
	char day[DATE_SIZE];

	date_format_day(month.ends, day);
	g_string_printf(page, "%slist/%s/before/%.4s%.2s010000", fetch->url,
			fetch->source->name, day, day + strlen("2024-"));

	g_auto(GStrv) links = read_links(fetch->downloader, page->str, error);

	if (!links)
		return NULL;

	GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);

	for (char **link = links; *link; link++) {
		Span rest = span_of(*link);
		g_autofree char *text =
			span_take(&rest, "/message-id/") ?
				g_uri_unescape_string(rest.data, NULL) :
				NULL;
		char *id = text ? msgid_normalize(text, NULL) : NULL;

		if (id)
			g_ptr_array_add(ids, id);
	}
	return ids;
}

static gboolean
append_message(const Fetch *fetch, const char *message_id, GString *mbox,
	       GError **error)
{
	g_autofree char *id = msgid_escape(message_id);
	g_autofree char *url =
		g_strconcat(fetch->url, "message-id/raw/", id, NULL);
	Download request = {
		.url = url,
		.user = config_text("ANNALS_ARCHIVE_USER"),
		.password = config_text("ANNALS_ARCHIVE_PASSWORD"),
		.max_bytes = MAIL_MAX_BYTES,
	};
	g_autoptr(GString) raw =
		download_page(fetch->downloader, &request, error);

	if (!raw)
		return FALSE;

	g_autofree char *received = mail_message_id(raw->str, raw->len);

	/* A login page has status 200, and so has a hidden message's notice. */
	if (!g_str_equal(received, message_id))
		return fail(error, ANNALS_ERROR_INVALID,
			    "\"%s\" is not that message", url);
	if (!g_str_has_prefix(raw->str, "From "))
		g_string_append(mbox, "From nobody Thu Jan  1 00:00:00 1970\n");
	g_string_append_len(mbox, raw->str, (gssize)raw->len);
	g_string_append_c(mbox, '\n');
	return TRUE;
}

static GString *
read_new_mail(const Fetch *fetch, GError **error)
{
	/* The page begins in earlier months, which may not be wanted. */
	static const char sql[] =
		"WITH listed AS (SELECT message_id, n,"
		"    EXISTS (SELECT FROM messages m WHERE m.message_id = l.message_id"
		"               AND $2 = ANY (lists) AND sent_at >= $3) AS is_stored"
		"  FROM unnest($1) WITH ORDINALITY l(message_id, n))"
		"SELECT bool_or(is_stored), array_agg(message_id ORDER BY n) FILTER ("
		"  WHERE NOT is_stored AND n > (SELECT min(n) FROM listed WHERE is_stored)"
		"    AND NOT EXISTS (SELECT FROM forgotten_messages f"
		"                     WHERE f.message_id = listed.message_id))"
		"  FROM listed";
	Period month = { 0 };

	period_parse_month(fetch->job->key, &month);

	g_autoptr(GPtrArray) ids = read_latest_ids(fetch, month, error);
	g_autoptr(PGresult) rows =
		ids ? db_query(fetch->db, sql,
			       DB_PARAMS(db_texts((const char **)ids->pdata,
						  ids->len),
					 db_text(fetch->source->name),
					 db_time(month.starts)),
			       error) :
		      NULL;

	if (!rows)
		return NULL;

	g_auto(GStrv) new_ids = db_get_texts(rows, 0, 1);
	g_autoptr(GString) mbox = g_string_new(NULL);

	if (!db_get_bool(rows, 0, 0) ||
	    g_strv_length(new_ids) > MAX_NEW_MESSAGES)
		return fail_null(error, ANNALS_ERROR_LIMIT,
				 "too many messages are new");
	for (char **id = new_ids; *id; id++)
		if (!append_message(fetch, *id, mbox, error))
			return NULL;
	return g_steal_pointer(&mbox);
}

const ArchiveType pgarchives = {
	.name = "pgarchives",
	.url_mark = "postgresql\\.org/|/list/[^/]+/$",
	.discover = discover,
	.thread_url = thread_url,
	.read_new_mail = read_new_mail,
	.message_path = "message-id/",
	.wants_login = TRUE,
	.escapes_nothing = TRUE,
};
