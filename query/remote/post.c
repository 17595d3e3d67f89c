/*
 * query/remote/post.c - libcurl, through dlopen()
 */
#include "query/remote/post.h"

#include <curl/curl.h>
#include <dlfcn.h>

#include "common/cli/program.h"
#include "common/error.h"

#define CONNECT_SECONDS 10L

/* Past a server's wait for a turn and its deadline for the call. */
#define TOTAL_SECONDS 120L

#define MAX_REPLY_SIZE (64 << 20)

/* clang-format off */
#define FUNCTIONS(X) \
	X(easy_init) X(easy_setopt) X(easy_perform) X(easy_getinfo) \
	X(easy_strerror) X(easy_cleanup) X(slist_append) X(slist_free_all)
/* clang-format on */

#define DECLARE(name) __typeof__(curl_##name) *name;
#define FIND(name) found = found && (curl.name = dlsym(library, "curl_" #name));

static struct {
	FUNCTIONS(DECLARE)
} curl;

static gboolean
load_curl(GError **error)
{
	void *library = dlopen("libcurl.so.4", RTLD_LAZY);

	if (!library)
		library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY);

	gboolean found = library != NULL;
	FUNCTIONS(FIND)
	return found ||
	       fail(error, ANNALS_ERROR_SYSTEM,
		    "could not load libcurl: %s\nhint: Install libcurl4.",
		    dlerror());
}

static size_t
take_reply(char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *data)
{
	GString *reply = data;

	if (reply->len + size > MAX_REPLY_SIZE)
		return 0;
	g_string_append_len(reply, bytes, (gssize)size);
	return size;
}

gboolean
remote_post(const char *url, const char *const *headers, const GString *body,
	    GString *reply, PostOutcome *outcome, GError **error)
{
	if (!load_curl(error))
		return FALSE;

	CURL *easy = curl.easy_init();
	const char *authorities = g_getenv("SSL_CERT_FILE");
	struct curl_slist *list = NULL;
	char why[CURL_ERROR_SIZE] = "";
	curl_off_t retry_after = 0;

	for (; *headers; headers++)
		list = curl.slist_append(list, *headers);
	curl.easy_setopt(easy, CURLOPT_URL, url);
	curl.easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
	curl.easy_setopt(easy, CURLOPT_USERAGENT, "annals/" ANNALS_VERSION);
	curl.easy_setopt(easy, CURLOPT_HTTPHEADER, list);
	curl.easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
	curl.easy_setopt(easy, CURLOPT_POSTFIELDS, body->str);
	curl.easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl.easy_setopt(easy, CURLOPT_TIMEOUT, TOTAL_SECONDS);
	curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_reply);
	curl.easy_setopt(easy, CURLOPT_WRITEDATA, reply);
	curl.easy_setopt(easy, CURLOPT_ERRORBUFFER, why);
	if (authorities)
		curl.easy_setopt(easy, CURLOPT_CAINFO, authorities);

	CURLcode code = curl.easy_perform(easy);
	curl.easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &outcome->status);
	curl.easy_getinfo(easy, CURLINFO_RETRY_AFTER, &retry_after);
	outcome->retry_after = retry_after;
	curl.easy_cleanup(easy);
	curl.slist_free_all(list);
	return code == CURLE_OK ||
	       fail(error, ANNALS_ERROR_UNAVAILABLE,
		    "could not reach the server: %s\n"
		    "hint: Check --server or ANNALS_SERVER.",
		    *why ? why : curl.easy_strerror(code));
}
