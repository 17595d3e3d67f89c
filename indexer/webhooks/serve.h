/*
 * indexer/webhooks/serve.h - the listener for GitHub's webhooks
 *
 * It has one route, POST /github, and all that a request can do is to store an
 * event. The work is done by child processes, since fetching uses signals and
 * a review may take minutes.
 */
#pragma once

#include <glib.h>

/*
 * Serves until SIGTERM or SIGINT, and then waits for the requests and children
 * that are under way. With "only_stores" it starts no children.
 */
gboolean webhooks_serve(const char *address, gboolean only_stores,
			GError **error);
