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

struct Http {
	CURL *curl;
	gint64 next_request; /* as g_get_monotonic_time() */
	gint64 retry_after;
};

/* Where a body goes: a page in memory, else a file. */
typedef struct {
	GString *page;
	const char *path;
	int fd;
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

	if (!sink->page)
		return file_write(sink->fd, sink->path, (Span){ bytes, size },
				  &sink->error) ?
			       size :
			       0;
	g_string_append_len(sink->page, bytes, (gssize)size);
	if (sink->page->len <= MAX_PAGE_BYTES)
		return size;
	g_set_error(&sink->error, ANNALS_ERROR, ANNALS_ERROR_LIMIT,
		    "the page is larger than %zu MiB", MAX_PAGE_BYTES >> 20);
	return 0;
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
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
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

static gboolean
check_reply(Http *http, const HttpRequest *request, CURLcode code,
	    GError **error)
{
	long status = status_of(http);
	const char *type = NULL;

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
	if (status != 200)
		return fail(
			error,
			status == 404 ? ANNALS_ERROR_NOT_FOUND :
					ANNALS_ERROR_SYSTEM,
			"the server answered with status %ld%s", status,
			status == 401 || status == 403 ?
				"\nhint: A private archive needs a login in ~/.netrc." :
				"");
	curl_easy_getinfo(http->curl, CURLINFO_CONTENT_TYPE, &type);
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

static gboolean
transfer(Http *http, const HttpRequest *request, Sink *sink, GError **error)
{
	gint64 retries = config_int("ANNALS_FETCH_RETRIES");
	CURLcode code;
	int tries = 0;

	do {
		code = try_once(http, request, sink);
		tries++;
	} while (may_pass(code, status_of(http)) &&
		 back_off(http, tries, tries > retries));
	if (sink->error)
		g_propagate_error(error, sink->error);
	else if (check_reply(http, request, code, error))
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
		(HttpReply){ status_of(http) == 304, reply_header(http, "ETag"),
			     reply_header(http, "Last-Modified") };
	return TRUE;
}

GString *
http_get(Http *http, const char *url, GError **error)
{
	g_autoptr(GString) page = g_string_new(NULL);

	if (!transfer(http, &(HttpRequest){ .url = url },
		      &(Sink){ .page = page }, error))
		return NULL;
	return g_steal_pointer(&page);
}
