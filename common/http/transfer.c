/*
 * common/http/transfer.c - libcurl, and the pauses between tries
 */
#include "common/http/transfer.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <unistd.h>

#include "common/error.h"
#include "common/file.h"
#include "common/version.h"

#define DEFAULT_MAX_BYTES ((gsize)64 << 20)
#define CONNECT_SECONDS 10
#define MAX_PAUSE_MS 30000
#define MAX_RETRY_AFTER_SECONDS G_GINT64_CONSTANT(86400)
#define CANCEL_POLL_MS 50

/*
 * libcurl is loaded at its first use, since annals starts anew for each command
 * and few commands use HTTP. Linked plainly on Debian 12, it brings six more
 * libraries, and "annals --version" takes 12.8 ms of CPU rather than 11.1 (perf
 * stat, 600 runs of each). That is as much as all of "rg --version" takes.
 */
/* clang-format off */
#define FUNCTIONS(X) \
	X(global_init) X(easy_init) X(easy_reset) X(easy_setopt) \
	X(easy_perform) X(easy_getinfo) X(easy_header) X(easy_strerror) \
	X(slist_append) X(slist_free_all)
/* clang-format on */

#define DECLARE(name) __typeof__(curl_##name) *name;
#define FIND(name) found = found && (curl.name = dlsym(library, "curl_" #name));

static struct {
	FUNCTIONS(DECLARE)
	char *problem;	   /* why it is not loaded */
	GAsyncQueue *idle; /* handles, each with its open connection */
} curl;

static gpointer
load_curl(G_GNUC_UNUSED gpointer data)
{
	void *library = dlopen("libcurl.so.4", RTLD_LAZY);

	if (!library)
		library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY);

	gboolean found = library != NULL;
	FUNCTIONS(FIND)
	if (found)
		curl.global_init(CURL_GLOBAL_DEFAULT);
	else
		curl.problem = g_strdup(dlerror());
	curl.idle = g_async_queue_new();
	return NULL;
}

void
http_response_clear(HttpResponse *response)
{
	if (response->body)
		g_string_free(response->body, TRUE);
	g_free(response->content_type);
	g_free(response->etag);
	g_free(response->last_modified);
	g_free(response->location);
	*response = (HttpResponse){ 0 };
}

/* Where the body of one try goes. */
typedef struct {
	const HttpTransfer *transfer;
	GString *body;
	int fd;
	GError *error;
} Sink;

static gsize
max_bytes(const HttpTransfer *transfer)
{
	return transfer->max_bytes ? transfer->max_bytes : DEFAULT_MAX_BYTES;
}

static size_t
receive(char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *data)
{
	Sink *sink = data;
	const char *path = sink->transfer->path;
	gsize room = (path ? HTTP_START_BYTES : max_bytes(sink->transfer)) -
		     sink->body->len;
	gboolean is_taken =
		path ? file_write(sink->fd, path, (Span){ bytes, size },
				  &sink->error) :
		       size <= room;

	g_string_append_len(sink->body, bytes, (gssize)MIN(size, room));
	return is_taken ? size : 0;
}

static int
is_cancelled(void *cancelled, G_GNUC_UNUSED curl_off_t to_receive,
	     G_GNUC_UNUSED curl_off_t received,
	     G_GNUC_UNUSED curl_off_t to_send, G_GNUC_UNUSED curl_off_t sent)
{
	return *(const atomic_bool *)cancelled;
}

static void
set_request(CURL *easy, const HttpTransfer *transfer)
{
	const char *authorities = g_getenv("SSL_CERT_FILE");

	curl.easy_setopt(easy, CURLOPT_URL, transfer->url);
	curl.easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
	curl.easy_setopt(easy, CURLOPT_USERAGENT,
			 transfer->user_agent ? transfer->user_agent :
						"annals/" ANNALS_VERSION);
	curl.easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
	curl.easy_setopt(easy, CURLOPT_USERNAME, transfer->user);
	curl.easy_setopt(easy, CURLOPT_PASSWORD, transfer->password);
	curl.easy_setopt(easy, CURLOPT_FOLLOWLOCATION,
			 (long)transfer->follows_redirects);
	curl.easy_setopt(easy, CURLOPT_MAXREDIRS, (long)HTTP_MAX_REDIRECTS);
	curl.easy_setopt(easy, CURLOPT_POSTREDIR,
			 (long)(CURL_REDIR_POST_301 | CURL_REDIR_POST_302));
	curl.easy_setopt(easy, CURLOPT_FRESH_CONNECT,
			 (long)transfer->needs_new_connection);
	if (transfer->body)
		curl.easy_setopt(easy, CURLOPT_POSTFIELDS, transfer->body);
	if (transfer->uses_netrc)
		curl.easy_setopt(easy, CURLOPT_NETRC,
				 (long)CURL_NETRC_OPTIONAL);
	if (!transfer->path)
		curl.easy_setopt(easy, CURLOPT_MAXFILESIZE_LARGE,
				 (curl_off_t)max_bytes(transfer));
	if (authorities)
		curl.easy_setopt(easy, CURLOPT_CAINFO, authorities);
}

static void
set_time_limits(CURL *easy, const RetryPolicy *retry, gint64 left_ms)
{
	long stall = retry->stall_seconds;

	if (retry->try_ms)
		left_ms = MIN(left_ms, retry->try_ms);
	curl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl.easy_setopt(easy, CURLOPT_TIMEOUT_MS,
			 (long)CLAMP(left_ms, 1, G_MAXINT));
	curl.easy_setopt(easy, CURLOPT_CONNECTTIMEOUT,
			 stall ? stall : CONNECT_SECONDS);
	curl.easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, (long)(stall > 0));
	curl.easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, stall);
	if (retry->cancelled) {
		curl.easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
		curl.easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, is_cancelled);
		curl.easy_setopt(easy, CURLOPT_XFERINFODATA, retry->cancelled);
	}
}

/* NULL unless it is ASCII, since some are stored or shown. */
static char *
copy_header(CURL *easy, const char *name)
{
	struct curl_header *header;

	if (curl.easy_header(easy, name, 0, CURLH_HEADER, -1, &header) !=
		    CURLHE_OK ||
	    !g_str_is_ascii(header->value))
		return NULL;
	return g_strdup(header->value);
}

/* OpenAI and Azure give the wait more exactly in a header of their own. */
static gint64
retry_after_ms(CURL *easy)
{
	g_autofree char *exact = copy_header(easy, "retry-after-ms");
	gint64 ms = exact ? g_ascii_strtoll(exact, NULL, 10) : 0;
	curl_off_t seconds = 0;

	if (ms > 0)
		return MIN(ms, MAX_RETRY_AFTER_SECONDS * 1000);
	curl.easy_getinfo(easy, CURLINFO_RETRY_AFTER, &seconds);
	return CLAMP(seconds, 0, MAX_RETRY_AFTER_SECONDS) * 1000;
}

static void
read_headers(CURL *easy, HttpResponse *response)
{
	g_autofree char *links = copy_header(easy, "Link");
	const char *location = NULL;

	curl.easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &response->status);
	curl.easy_getinfo(easy, CURLINFO_REDIRECT_URL, &location);
	response->location = g_strdup(location);
	response->retry_after_ms = retry_after_ms(easy);
	response->content_type = copy_header(easy, "Content-Type");
	response->etag = copy_header(easy, "ETag");
	response->last_modified = copy_header(easy, "Last-Modified");
	response->has_next_page = links && strstr(links, "rel=\"next\"");
}

static gboolean
check_code(const HttpTransfer *transfer, CURLcode code, const char *why,
	   GError **error)
{
	g_autofree char *limit = NULL;

	if (code == CURLE_OPERATION_TIMEDOUT && transfer->retry.stall_seconds)
		return fail(error, ANNALS_ERROR_UNAVAILABLE,
			    "the connection stalled for %" G_GINT64_FORMAT " s",
			    transfer->retry.stall_seconds);
	switch (code) {
	case CURLE_OK:
		return TRUE;
	case CURLE_ABORTED_BY_CALLBACK:
		return fail(error, ANNALS_ERROR_CANCELLED,
			    "the request was cancelled");
	case CURLE_WRITE_ERROR:
	case CURLE_FILESIZE_EXCEEDED:
		limit = g_format_size_full(max_bytes(transfer),
					   G_FORMAT_SIZE_IEC_UNITS);
		return fail(error, ANNALS_ERROR_LIMIT,
			    "the reply is larger than %s", limit);
	case CURLE_PARTIAL_FILE:
		return fail(error, ANNALS_ERROR_UNAVAILABLE,
			    "the reply was cut short");
	case CURLE_UNSUPPORTED_PROTOCOL:
	case CURLE_URL_MALFORMAT:
	case CURLE_TOO_MANY_REDIRECTS:
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CACERT_BADFILE:
		return fail(error, ANNALS_ERROR_SYSTEM, "%s", why);
	default:
		return fail(error, ANNALS_ERROR_UNAVAILABLE, "%s", why);
	}
}

static gboolean
try_once(const HttpTransfer *transfer, gint64 left_ms, HttpResponse *response,
	 GError **error)
{
	Sink sink = { transfer, response->body, -1, NULL };

	if (transfer->path &&
	    (sink.fd = file_create(transfer->path, error)) < 0)
		return FALSE;

	CURL *easy = g_async_queue_try_pop(curl.idle);
	struct curl_slist *headers = NULL;
	char why[CURL_ERROR_SIZE] = "";

	if (!easy)
		easy = curl.easy_init();
	for (const char *const *line = transfer->headers; line && *line; line++)
		headers = curl.slist_append(headers, *line);
	set_request(easy, transfer);
	set_time_limits(easy, &transfer->retry, left_ms);
	curl.easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
	curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
	curl.easy_setopt(easy, CURLOPT_WRITEDATA, &sink);
	curl.easy_setopt(easy, CURLOPT_ERRORBUFFER, why);

	CURLcode code = curl.easy_perform(easy);

	read_headers(easy, response);
	curl.easy_reset(easy);
	curl.slist_free_all(headers);
	g_async_queue_push_front(curl.idle, easy);
	if (sink.fd >= 0)
		close(sink.fd);
	if (sink.error) {
		g_propagate_error(error, sink.error);
		return FALSE;
	}
	return check_code(transfer, code, *why ? why : curl.easy_strerror(code),
			  error);
}

gboolean
http_status_is_transient(long status)
{
	return status == 408 || status == 429 ||
	       (status >= 500 && status != 501);
}

static gint64
now_ms(void)
{
	return g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
}

static gint64
least_pause(const HttpTransfer *transfer, const HttpResponse *response,
	    const GError *failure)
{
	if (failure)
		return failure->code == ANNALS_ERROR_UNAVAILABLE ?
			       0 :
			       HTTP_NO_RETRY;
	if (transfer->pause_after)
		return transfer->pause_after(response);
	return http_status_is_transient(response->status) ? 0 : HTTP_NO_RETRY;
}

/* When to try again, by now_ms(); or never, as G_MAXINT64. */
static gint64
next_try(const RetryPolicy *retry, const HttpResponse *last, gint64 least)
{
	gint64 pause =
		MIN(retry->first_pause_ms << (last->tries - 1), MAX_PAUSE_MS);

	if (least == HTTP_NO_RETRY || last->tries >= retry->tries ||
	    (retry->max_retry_after_ms &&
	     last->retry_after_ms > retry->max_retry_after_ms))
		return G_MAXINT64;

	pause = MAX(pause, least);

	/* Workers that were throttled together should come back apart. */
	pause += g_random_int_range(0, (int)pause / 4 + 1);
	return now_ms() + MAX(pause, last->retry_after_ms);
}

static gboolean
sleep_until(gint64 time_ms, const atomic_bool *cancelled, GError **error)
{
	for (gint64 left; (left = time_ms - now_ms()) > 0;) {
		if (cancelled && *cancelled)
			return fail(error, ANNALS_ERROR_CANCELLED,
				    "the request was cancelled");
		g_usleep(MIN(left, CANCEL_POLL_MS) * G_TIME_SPAN_MILLISECOND);
	}
	return TRUE;
}

gboolean
http_transfer(const HttpTransfer *transfer, HttpResponse *response,
	      GError **error)
{
	static GOnce loaded = G_ONCE_INIT;
	const RetryPolicy *retry = &transfer->retry;
	gint64 deadline =
		retry->total_ms ? now_ms() + retry->total_ms : G_MAXINT64;

	g_once(&loaded, load_curl, NULL);
	if (curl.problem)
		return fail(
			error, ANNALS_ERROR_SYSTEM,
			"could not load libcurl: %s\nhint: Install libcurl4.",
			curl.problem);

	for (int tries = 1;; tries++) {
		g_autoptr(GError) failure = NULL;

		http_response_clear(response);
		response->tries = tries;
		response->body = g_string_new(NULL);

		gboolean answered = try_once(transfer, deadline - now_ms(),
					     response, &failure);
		gint64 next =
			next_try(retry, response,
				 least_pause(transfer, response, failure));

		if (next >= deadline) {
			if (!answered)
				g_propagate_error(error,
						  g_steal_pointer(&failure));
			return answered;
		}
		if (!sleep_until(next, retry->cancelled, error))
			return FALSE;
	}
}
