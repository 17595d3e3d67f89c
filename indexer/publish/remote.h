/*
 * indexer/publish/remote.h - requests to the APIs of GitHub and Patchwork
 *
 * A route follows the API's base, and begins with "/". No error holds the token
 * or the base, and no redirect is followed.
 */
#pragma once

#include "indexer/publish/channel.h"

/* What Annals calls its checks. */
#define CHECK_NAME "annals"

typedef struct {
	const char *name;
	const char *url_setting, *key_setting;
	const char *scheme; /* of the Authorization header */
	const char *accept; /* a whole header */
} Remote;

/* Checks that its settings can be used. */
gboolean remote_check(const Remote *remote, GError **error);

json_t *remote_get(const Remote *remote, const char *route, GError **error);

/* Posts it once. */
Outcome remote_post(const Remote *remote, const char *route, const char *body,
		    GError **error);

/*
 * Reads each page of a list, whose route has a query, until one has the marker.
 * It is random, so nobody else can have put it there first.
 */
Outcome remote_look_up(const Remote *remote, const char *route,
		       const char *marker, GError **error);

/* Takes over a request's body, and returns its text for the caller to free. */
char *remote_body(json_t *body);

/* Likewise, of a commit status or a Patchwork check, which have one form. */
char *remote_status_body(const Publication *item, const char *state);

extern const Remote github_remote, patchwork_remote;
