/*
 * indexer/mail/fetch/download.c - polite downloads
 */
#include "indexer/mail/fetch/download.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/span.h"

#define MAX_PAGE_BYTES ((gsize)32 << 20)
#define MAX_RETRY_AFTER_MS 120000

static gboolean
request(Downloader *downloader, const Download *download, const char *url,
	const char *path, HttpResponse *response, GError **error)
{
	gint64 interval = G_USEC_PER_SEC / config_int("ANNALS_HTTP_RATE");
	gint64 wait = downloader->next_request - g_get_monotonic_time();

	/* libcurl leaves out a header that has no value. */
	g_autofree char *etag =
		g_strconcat("If-None-Match: ", download->etag, NULL);
	g_autofree char *date = g_strconcat(
		"If-Modified-Since: ", download->last_modified, NULL);
	HttpTransfer transfer = {
		.url = url,
		.retry = { .tries = 1 + (int)config_int("ANNALS_FETCH_RETRIES"),
			   .first_pause_ms =
				   2 * interval / G_TIME_SPAN_MILLISECOND,
			   .max_retry_after_ms = MAX_RETRY_AFTER_MS,
			   .stall_seconds =
				   config_int("ANNALS_FETCH_TIMEOUT_SECONDS") },
		.headers = (const char *[]){ etag, date, NULL },
		.body = download->is_post ? "" : NULL,
		.user_agent = config_text("ANNALS_HTTP_USER_AGENT"),
		.user = download->user,
		.password = download->user ? download->password : NULL,
		.uses_netrc = !download->user,
		.follows_redirects = !download->stays_on_host,
		.path = path,
		.max_bytes = download->max_bytes ? download->max_bytes :
						   MAX_PAGE_BYTES,
	};

	if (wait > 0)
		g_usleep(wait);

	gboolean answered = http_transfer(&transfer, response, error);

	downloader->next_request = g_get_monotonic_time() + interval;
	if (http_status_is_transient(response->status))
		downloader->retry_after = response->retry_after_ms / 1000;
	return answered;
}

/* The port is part of a host. The scheme may change only to HTTPS. */
static gboolean
is_same_host(const char *from_url, const char *to_url)
{
	g_autoptr(GUri) from = g_uri_parse(from_url, G_URI_FLAGS_ENCODED, NULL);
	g_autoptr(GUri) to = g_uri_parse(to_url, G_URI_FLAGS_ENCODED, NULL);

	return from && to && g_uri_get_host(from) && g_uri_get_host(to) &&
	       !g_ascii_strcasecmp(g_uri_get_host(from), g_uri_get_host(to)) &&
	       g_uri_get_port(from) == g_uri_get_port(to) &&
	       (g_str_equal(g_uri_get_scheme(from), g_uri_get_scheme(to)) ||
		g_str_equal(g_uri_get_scheme(to), "https"));
}

/* Follows the redirects that libcurl was told to leave to us. */
static gboolean
follow_redirects(Downloader *downloader, const Download *download,
		 const char *path, HttpResponse *response, GError **error)
{
	g_autofree char *url = g_strdup(download->url);

	for (int count = 0; count <= HTTP_MAX_REDIRECTS; count++) {
		if (!request(downloader, download, url, path, response, error))
			return FALSE;
		if (!response->location)
			return TRUE;
		if (!is_same_host(url, response->location))
			return fail(
				error, ANNALS_ERROR_INVALID,
				"it redirects to another host\n"
				"hint: If the archive has moved, give the source its new URL.");
		g_free(url);
		url = g_steal_pointer(&response->location);
	}
	return fail(error, ANNALS_ERROR_SYSTEM, "it redirects too often");
}

/* The body, if it is one line of plain text rather than a page. */
static Span
stated_reason(const GString *body)
{
	Span reason = span_trim(span_of_string(body));
	gboolean is_plain = body->len < HTTP_START_BYTES;

	for (gsize i = 0; is_plain && i < reason.size; i++)
		is_plain = g_ascii_isprint(reason.data[i]) &&
			   reason.data[i] != '<';
	return span_head(reason, is_plain ? reason.size : 0);
}

static gboolean
explain_status(long status, Span reason, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	gboolean is_absent = status == 404 || status == 410;

	if (reason.size)
		g_string_printf(text, ": \"%.*s\"", (int)reason.size,
				reason.data);
	if (status == 401 || status == 403)
		g_string_append(
			text,
			"\nhint: A private archive needs a login in ~/.netrc.");
	return fail(error,
		    is_absent			     ? ANNALS_ERROR_NOT_FOUND :
		    http_status_is_transient(status) ? ANNALS_ERROR_SYSTEM :
						       ANNALS_ERROR_INVALID,
		    "the server answered with status %ld%s", status, text->str);
}

static gboolean
check_response(const Download *download, const HttpResponse *response,
	       GError **error)
{
	long status = response->status;
	const char *type = response->content_type;

	if (status == 304 && (download->etag || download->last_modified))
		return TRUE;
	if (status == 404 && download->nothing_found &&
	    span_is(stated_reason(response->body), download->nothing_found))
		return TRUE;
	if (status != 200)
		return explain_status(status, stated_reason(response->body),
				      error);
	if (download->refuses_html && type &&
	    span_starts_nocase(span_of(type), "text/html"))
		return fail(error, ANNALS_ERROR_INVALID,
			    "it is HTML, and may be a login page");
	if (download->content_type &&
	    !span_starts_nocase(span_of(type ? type : ""),
				download->content_type))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"it is %s, not %s, and may be a login page\n"
			"hint: Check ANNALS_ARCHIVE_USER and ANNALS_ARCHIVE_PASSWORD.",
			type ? type : "of no type", download->content_type);
	return TRUE;
}

gboolean
download_file(Downloader *downloader, const Download *download,
	      const char *path, HttpResponse *response, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (follow_redirects(downloader, download, path, response, &failure) &&
	    check_response(download, response, &failure))
		return TRUE;

	/* To the indexer's commands, only the database is unavailable. */
	return fail(error,
		    failure->code == ANNALS_ERROR_UNAVAILABLE ?
			    ANNALS_ERROR_SYSTEM :
			    failure->code,
		    "could not download \"%s\": %s", download->url,
		    failure->message);
}

GString *
download_page(Downloader *downloader, const Download *download, GError **error)
{
	g_auto(HttpResponse) response = { 0 };

	if (!download_file(downloader, download, NULL, &response, error))
		return NULL;
	return g_steal_pointer(&response.body);
}
