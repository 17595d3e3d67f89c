/*
 * common/http/post.c - libcurl, through dlopen()
 */
#include "common/http/post.h"

#include <curl/curl.h>
#include <dlfcn.h>

#include "common/error.h"
#include "common/version.h"

#define CONNECT_SECONDS 10L
#define LONGEST_RETRY_SECONDS 86400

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

static size_t
take_reply(char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *data)
{
	GString *reply = data;

	if (reply->len + size > POST_MAX_REPLY_SIZE)
		return 0;
	g_string_append_len(reply, bytes, (gssize)size);
	return size;
}

static int
is_cancelled(void *cancelled, G_GNUC_UNUSED curl_off_t to_receive,
	     G_GNUC_UNUSED curl_off_t received,
	     G_GNUC_UNUSED curl_off_t to_send, G_GNUC_UNUSED curl_off_t sent)
{
	return *(const atomic_bool *)cancelled;
}

static void
configure(CURL *easy, const PostRequest *request, GString *reply)
{
	const char *authorities = g_getenv("SSL_CERT_FILE");

	curl.easy_setopt(easy, CURLOPT_URL, request->url);
	curl.easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
	curl.easy_setopt(easy, CURLOPT_USERAGENT, "annals/" ANNALS_VERSION);
	curl.easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
	curl.easy_setopt(easy, CURLOPT_POSTFIELDS, request->body->str);
	curl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl.easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl.easy_setopt(easy, CURLOPT_TIMEOUT_MS,
			 (long)MAX(request->timeout_ms, 1));
	curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_reply);
	curl.easy_setopt(easy, CURLOPT_WRITEDATA, reply);
	if (authorities)
		curl.easy_setopt(easy, CURLOPT_CAINFO, authorities);
	if (request->cancelled) {
		curl.easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
		curl.easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, is_cancelled);
		curl.easy_setopt(easy, CURLOPT_XFERINFODATA,
				 request->cancelled);
	}
}

/* OpenAI and Azure give the wait more exactly in a header of their own. */
static gint64
retry_after_ms(CURL *easy)
{
	struct curl_header *exact;
	curl_off_t seconds = 0;
	gint64 ms = 0;

	if (curl.easy_header(easy, "retry-after-ms", 0, CURLH_HEADER, -1,
			     &exact) == CURLHE_OK)
		ms = g_ascii_strtoll(exact->value, NULL, 10);
	if (ms > 0)
		return MIN(ms, LONGEST_RETRY_SECONDS * G_GINT64_CONSTANT(1000));
	curl.easy_getinfo(easy, CURLINFO_RETRY_AFTER, &seconds);
	return CLAMP(seconds, 0, LONGEST_RETRY_SECONDS) * 1000;
}

static gboolean
check_transfer(CURLcode code, const char *why, GError **error)
{
	switch (code) {
	case CURLE_OK:
		return TRUE;
	case CURLE_ABORTED_BY_CALLBACK:
		return fail(error, ANNALS_ERROR_CANCELLED,
			    "the request was cancelled");
	case CURLE_WRITE_ERROR:
		return fail(error, ANNALS_ERROR_LIMIT,
			    "the reply is larger than %d MiB",
			    POST_MAX_REPLY_SIZE >> 20);
	case CURLE_UNSUPPORTED_PROTOCOL:
	case CURLE_URL_MALFORMAT:
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CACERT_BADFILE:
		return fail(error, ANNALS_ERROR_SYSTEM, "%s", why);
	default:
		return fail(error, ANNALS_ERROR_UNAVAILABLE, "%s", why);
	}
}

gboolean
http_post(const PostRequest *request, GString *reply, PostOutcome *outcome,
	  GError **error)
{
	static GOnce loaded = G_ONCE_INIT;

	*outcome = (PostOutcome){ 0 };
	g_string_truncate(reply, 0);
	g_once(&loaded, load_curl, NULL);
	if (curl.problem)
		return fail(
			error, ANNALS_ERROR_SYSTEM,
			"could not load libcurl: %s\nhint: Install libcurl4.",
			curl.problem);

	CURL *easy = g_async_queue_try_pop(curl.idle);
	struct curl_slist *headers = NULL;
	char why[CURL_ERROR_SIZE] = "";

	if (!easy)
		easy = curl.easy_init();
	for (const char *const *header = request->headers; *header; header++)
		headers = curl.slist_append(headers, *header);
	configure(easy, request, reply);
	curl.easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
	curl.easy_setopt(easy, CURLOPT_ERRORBUFFER, why);

	CURLcode code = curl.easy_perform(easy);
	curl.easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &outcome->status);
	outcome->retry_after_ms = retry_after_ms(easy);
	curl.easy_reset(easy);
	curl.slist_free_all(headers);
	g_async_queue_push_front(curl.idle, easy);
	return check_transfer(code, *why ? why : curl.easy_strerror(code),
			      error);
}
