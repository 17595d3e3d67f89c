/*
 * common/http/post.h - one HTTP POST
 *
 * libcurl is loaded only now: linking it would slow every start of annals.
 * Any thread may call this, and connections are kept for the next call.
 */
#pragma once

#include <glib.h>
#include <stdatomic.h>

#define POST_MAX_REPLY_SIZE (64 << 20)

typedef struct {
	const char *url;
	const char *const *headers; /* ends with NULL */
	const GString *body;
	gint64 timeout_ms;
	const atomic_bool *cancelled; /* or NULL */
} PostRequest;

typedef struct {
	long status;
	gint64 retry_after_ms; /* or 0 */
} PostOutcome;

/*
 * Replaces "reply" with the response's body, whatever its status. Redirects are
 * not followed, since the key would go with them. Fails with
 * ANNALS_ERROR_UNAVAILABLE where another try may do better.
 */
gboolean http_post(const PostRequest *request, GString *reply,
		   PostOutcome *outcome, GError **error);
