/*
 * query/remote/post.h - one HTTP POST
 *
 * libcurl is loaded only now: linking it would slow every start of annals.
 */
#pragma once

#include <glib.h>

typedef struct {
	long status;
	gint64 retry_after; /* seconds, or 0 */
} PostOutcome;

/*
 * Appends the response's body to "reply", whatever its status. "headers" ends
 * with NULL. Redirects are not followed, since the key would go with them.
 */
gboolean remote_post(const char *url, const char *const *headers,
		     const GString *body, GString *reply, PostOutcome *outcome,
		     GError **error);
