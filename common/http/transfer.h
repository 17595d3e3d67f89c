/*
 * common/http/transfer.h - the HTTP client
 *
 * Archives, models and remote servers are all asked through it, with one rule
 * for when to try again. Any thread may call it, and connections are kept for
 * the next call.
 */
#pragma once

#include <glib.h>
#include <stdatomic.h>

/*
 * A request is made again if its connection breaks or stalls, or if its status
 * is transient. The pause before that doubles each time, and is never shorter
 * than the server's Retry-After. A limit of 0 is no limit.
 */
typedef struct {
	int tries; /* in all */
	gint64 first_pause_ms;
	gint64 max_retry_after_ms;    /* a longer one ends the tries */
	gint64 try_ms, total_ms;      /* no pause may outlast total_ms */
	gint64 stall_seconds;	      /* how long a connection may be silent */
	const atomic_bool *cancelled; /* or NULL */
} RetryPolicy;

typedef struct HttpResponse HttpResponse;

#define HTTP_NO_RETRY (-1)

/* All but the URL and the policy may be 0 or NULL. */
typedef struct {
	const char *url;
	RetryPolicy retry;
	const char *const *headers; /* ends with NULL */
	const char *body;	    /* makes it a POST */
	const char *user_agent;
	const char *user, *password; /* sent unasked, and only to that host */
	gboolean uses_netrc;

	/* Not for a request with a key in its headers, which would go along. */
	gboolean follows_redirects;

	/*
	 * For a request that must not arrive twice, with one try. libcurl
	 * repeats one by itself if a connection that it had kept dies without
	 * an answer.
	 */
	gboolean needs_new_connection;

	/* The body goes to this file, and only its start to the response. */
	const char *path;

	gsize max_bytes; /* of a body that goes to no file; 64 MiB by default */

	/*
	 * For a service whose statuses do not say what they mean: the least
	 * milliseconds to pause before the next try, or HTTP_NO_RETRY.
	 */
	gint64 (*pause_after)(const HttpResponse *response);
} HttpTransfer;

#define HTTP_MAX_REDIRECTS 5

/* So much of a body that goes to a file is in the response too. */
#define HTTP_START_BYTES 200

struct HttpResponse {
	int tries;
	long status;
	gint64 retry_after_ms; /* or 0 */
	GString *body;
	char *content_type, *etag, *last_modified; /* each may be NULL */
	char *location; /* of a redirect that was not followed, or NULL */
	gboolean has_next_page; /* says its Link header */
};

void http_response_clear(HttpResponse *response);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpResponse, http_response_clear)

/*
 * Replaces *response, which starts zeroed, with the last try's. Any status is a
 * success. Without one, it fails with ANNALS_ERROR_UNAVAILABLE if a later try
 * may do better, with ANNALS_ERROR_LIMIT past max_bytes, and otherwise with
 * ANNALS_ERROR_SYSTEM or ANNALS_ERROR_CANCELLED.
 */
gboolean http_transfer(const HttpTransfer *transfer, HttpResponse *response,
		       GError **error);

/* Whether the same request may get another status later. */
gboolean http_status_is_transient(long status);
