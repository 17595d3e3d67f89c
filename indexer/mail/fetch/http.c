/*
 * indexer/mail/fetch/http.c - polite downloads
 */
#include "indexer/mail/fetch/http.h"

#include <curl/curl.h>
#include <unistd.h>

#include "common/config/config.h"
#include "common/error.h"
#include "common/text/dates.h"
#include "indexer/mail/fetch/file.h"

#define MAX_PAGE_BYTES ((gsize)32 << 20)
#define MAX_REDIRECTS 5L
#define MAX_WAIT_SECONDS 120
#define MAX_REASON_BYTES 200

struct Http {
	CURL *curl;
	gint64 next_request; /* as g_get_monotonic_time() */
	gint64 retry_after;
};

/* Where a body goes: a page in memory, else a file. */
typedef struct {
	GString *page;
	gsize max_bytes; /* of the page */
	const char *path;
	int fd;
	char head[MAX_REASON_BYTES]; /* how the body begins */
	gsize head_size;
	GError *error;
} Sink;

Http *
http_new(void)
{
	Http *http = g_new0(Http, 1);

	http->curl = curl_easy_init();
	return http;
}

void
http_free(Http *http)
{
	curl_easy_cleanup(http->curl);
	g_free(http);
}

gboolean
http_is_held_back(const Http *http)
{
	return http->retry_after > 0;
}

gint64
http_take_retry_after(Http *http)
{
	gint64 seconds = http->retry_after;

	http->retry_after = 0;
	return seconds;
}

static size_t
receive(char *bytes, size_t one G_GNUC_UNUSED, size_t size, void *data)
{
	Sink *sink = data;
	gsize kept = MIN(size, sizeof sink->head - sink->head_size);

	memcpy(sink->head + sink->head_size, bytes, kept);
	sink->head_size += kept;
	if (!sink->page)
		return file_write(sink->fd, sink->path, (Span){ bytes, size },
				  &sink->error) ?
			       size :
			       0;
	g_string_append_len(sink->page, bytes, (gssize)size);
	return sink->page->len <= sink->max_bytes ? size : 0;
}

static struct curl_slist *
add_header(struct curl_slist *headers, const char *name, const char *value)
{
	g_autofree char *line = g_strconcat(name, ": ", value, NULL);

	return value ? curl_slist_append(headers, line) : headers;
}

static void
configure(CURL *curl, const HttpRequest *request, Sink *sink)
{
	long timeout = config_int("ANNALS_FETCH_TIMEOUT_SECONDS");

	curl_easy_reset(curl);
	curl_easy_setopt(curl, CURLOPT_URL, request->url);
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION,
			 (long)!request->stays_on_host);
	curl_easy_setopt(curl, CURLOPT_POSTREDIR,
			 (long)(CURL_REDIR_POST_301 | CURL_REDIR_POST_302));
	curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE,
			 (curl_off_t)sink->max_bytes);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
	curl_easy_setopt(curl, CURLOPT_USERAGENT,
			 config_text("ANNALS_HTTP_USER_AGENT"));
	curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, timeout);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, sink);
	if (request->is_post)
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, "");
	if (request->user) {
		curl_easy_setopt(curl, CURLOPT_USERNAME, request->user);
		curl_easy_setopt(curl, CURLOPT_PASSWORD, request->password);
	} else {
		curl_easy_setopt(curl, CURLOPT_NETRC,
				 (long)CURL_NETRC_OPTIONAL);
	}
}

static gint64
request_interval(void)
{
	return G_USEC_PER_SEC / config_int("ANNALS_HTTP_RATE");
}

static CURLcode
perform(Http *http, const HttpRequest *request, Sink *sink)
{
	gint64 wait = http->next_request - g_get_monotonic_time();
	struct curl_slist *headers =
		add_header(add_header(NULL, "If-None-Match", request->etag),
			   "If-Modified-Since", request->last_modified);

	if (wait > 0)
		g_usleep(wait);
	configure(http->curl, request, sink);
	curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, headers);

	CURLcode code = curl_easy_perform(http->curl);

	curl_slist_free_all(headers);
	http->next_request = g_get_monotonic_time() + request_interval();
	return code;
}

static long
status_of(Http *http)
{
	long status = 0;

	curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &status);
	return status;
}

static gboolean
may_pass(CURLcode code, long status)
{
	switch (code) {
	case CURLE_OK:
		return status == 408 || status == 429 || status >= 500;
	case CURLE_PARTIAL_FILE:
	case CURLE_OPERATION_TIMEDOUT:
	case CURLE_COULDNT_CONNECT:
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_GOT_NOTHING:
	case CURLE_SEND_ERROR:
	case CURLE_RECV_ERROR:
	case CURLE_HTTP2_STREAM:
		return TRUE;
	default:
		return FALSE;
	}
}

/* Puts the next request off. FALSE if that is too long for this run. */
static gboolean
back_off(Http *http, int tries, gboolean is_last)
{
	curl_off_t seconds = 0;

	curl_easy_getinfo(http->curl, CURLINFO_RETRY_AFTER, &seconds);
	if (is_last || seconds > MAX_WAIT_SECONDS) {
		http->retry_after = CLAMP(seconds, 0, SECONDS_PER_DAY);
		return FALSE;
	}
	http->next_request +=
		MAX(seconds * G_USEC_PER_SEC, request_interval() << tries);
	return TRUE;
}

/* The body, if it is one line of plain text rather than a page. */
static Span
stated_reason(const Sink *sink)
{
	Span reason = span_trim((Span){ sink->head, sink->head_size });
	gboolean is_plain = sink->head_size < sizeof sink->head;

	for (gsize i = 0; i < reason.size; i++)
		is_plain &= g_ascii_isprint(reason.data[i]) &&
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
		    is_absent		       ? ANNALS_ERROR_NOT_FOUND :
		    may_pass(CURLE_OK, status) ? ANNALS_ERROR_SYSTEM :
						 ANNALS_ERROR_INVALID,
		    "the server answered with status %ld%s", status, text->str);
}

static gboolean
check_reply(Http *http, const HttpRequest *request, const Sink *sink,
	    CURLcode code, GError **error)
{
	long status = status_of(http);
	const char *type = NULL;

	if (code == CURLE_FILESIZE_EXCEEDED ||
	    (sink->page && sink->page->len > sink->max_bytes)) {
		g_autofree char *limit = g_format_size_full(
			sink->max_bytes, G_FORMAT_SIZE_IEC_UNITS);

		return fail(error, ANNALS_ERROR_LIMIT, "it is larger than %s",
			    limit);
	}
	if (code == CURLE_PARTIAL_FILE)
		return fail(error, ANNALS_ERROR_SYSTEM,
			    "the download was cut short");
	if (code == CURLE_OPERATION_TIMEDOUT)
		return fail(error, ANNALS_ERROR_SYSTEM,
			    "the connection stalled for %" G_GINT64_FORMAT " s",
			    config_int("ANNALS_FETCH_TIMEOUT_SECONDS"));
	if (code != CURLE_OK)
		return fail(error, ANNALS_ERROR_SYSTEM, "%s",
			    curl_easy_strerror(code));
	if (status == 304 && (request->etag || request->last_modified))
		return TRUE;
	if (status == 404 && request->nothing_found &&
	    span_is(stated_reason(sink), request->nothing_found))
		return TRUE;
	if (status != 200)
		return explain_status(status, stated_reason(sink), error);
	curl_easy_getinfo(http->curl, CURLINFO_CONTENT_TYPE, &type);
	if (request->refuses_html && type &&
	    span_starts_nocase(span_of(type), "text/html"))
		return fail(error, ANNALS_ERROR_INVALID,
			    "it is HTML, and may be a login page");
	if (request->content_type &&
	    !span_starts_nocase(span_of(type ? type : ""),
				request->content_type))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"it is %s, not %s, and may be a login page\n"
			"hint: Check ANNALS_ARCHIVE_USER and ANNALS_ARCHIVE_PASSWORD.",
			type ? type : "of no type", request->content_type);
	return TRUE;
}

static CURLcode
try_once(Http *http, const HttpRequest *request, Sink *sink)
{
	sink->head_size = 0;
	if (sink->page) {
		g_string_truncate(sink->page, 0);
		return perform(http, request, sink);
	}
	sink->fd = file_create(sink->path, &sink->error);
	if (sink->fd < 0)
		return CURLE_WRITE_ERROR;

	CURLcode code = perform(http, request, sink);

	close(sink->fd);
	return code;
}

static CURLcode
try_repeatedly(Http *http, const HttpRequest *request, Sink *sink)
{
	gint64 retries = config_int("ANNALS_FETCH_RETRIES");
	CURLcode code;
	int tries = 0;

	do {
		code = try_once(http, request, sink);
		tries++;
	} while (may_pass(code, status_of(http)) &&
		 back_off(http, tries, tries > retries));
	return code;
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
static CURLcode
follow_redirects(Http *http, const HttpRequest *request, Sink *sink)
{
	g_autofree char *url = g_strdup(request->url);
	HttpRequest hop = *request;

	for (long count = 0; count <= MAX_REDIRECTS; count++) {
		const char *next = NULL;

		hop.url = url;

		CURLcode code = try_repeatedly(http, &hop, sink);

		curl_easy_getinfo(http->curl, CURLINFO_REDIRECT_URL, &next);
		if (code != CURLE_OK || !next)
			return code;
		if (!is_same_host(url, next)) {
			g_set_error(
				&sink->error, ANNALS_ERROR,
				ANNALS_ERROR_INVALID,
				"it redirects to another host\n"
				"hint: If the archive has moved, give the source its new URL.");
			return code;
		}
		g_free(url);
		url = g_strdup(next);
	}
	return CURLE_TOO_MANY_REDIRECTS;
}

static gboolean
transfer(Http *http, const HttpRequest *request, Sink *sink, GError **error)
{
	CURLcode code = follow_redirects(http, request, sink);

	if (sink->error)
		g_propagate_error(error, sink->error);
	else if (check_reply(http, request, sink, code, error))
		return TRUE;
	g_prefix_error(error, "could not download \"%s\": ", request->url);
	return FALSE;
}

static char *
reply_header(Http *http, const char *name)
{
	struct curl_header *header;

	if (curl_easy_header(http->curl, name, 0, CURLH_HEADER, -1, &header) !=
		    CURLHE_OK ||
	    !g_str_is_ascii(header->value))
		return NULL;
	return g_strdup(header->value);
}

gboolean
http_download(Http *http, const HttpRequest *request, const char *path,
	      HttpReply *reply, GError **error)
{
	if (!transfer(http, request, &(Sink){ .path = path }, error))
		return FALSE;
	*reply =
		(HttpReply){ status_of(http) != 200, reply_header(http, "ETag"),
			     reply_header(http, "Last-Modified") };
	return TRUE;
}

GString *
http_read(Http *http, const HttpRequest *request, GError **error)
{
	g_autoptr(GString) page = g_string_new(NULL);
	Sink sink = { .page = page,
		      .max_bytes = request->max_bytes ? request->max_bytes :
							MAX_PAGE_BYTES };

	return transfer(http, request, &sink, error) ? g_steal_pointer(&page) :
						       NULL;
}
