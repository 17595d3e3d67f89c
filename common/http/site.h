/*
 * common/http/site.h - what one listener serves, and to whom
 *
 *	POST /mcp	to allowed hosts and origins, with the key, rationed
 *	GET /metrics	the same but unrationed; internal, if there is one
 *	GET /healthz	to anyone: the process answers
 *	GET /readyz	to anyone: and so does its database
 *	any folder	as /mcp; the key may be the password of a Basic login
 *	GET any page	to allowed hosts
 *
 * Under /p/NAME, /mcp, the folders and the pages are that project's alone.
 * ANNALS_BASE_PATH may come before any path.
 */
#pragma once

#include "common/http/listener.h"
#include "common/mcp/mcp.h"

typedef struct Site Site;

/* The internal site is for the operator's own agents: it admits every call. */
typedef enum {
	SITE_PUBLIC,
	SITE_INTERNAL,
} SiteKind;

/* For browsers. They hold nothing of the corpus, so they need no key. */
typedef struct {
	gboolean (*has)(const char *path);
	void (*answer)(HttpRequest *request, const char *path);
} SitePages;

/* All the paths under a prefix, which answer from one project's data. */
typedef struct SiteFolder {
	const char *prefix; /* as "/feed/" */

	/*
	 * "path" is what follows the prefix, and points into the request's. If
	 * it fails, the site chooses the status and replies with the error.
	 */
	gboolean (*answer)(HttpRequest *request, const char *path,
			   GError **error);

	gboolean needs_pages;  /* it links to them, and is off without them */
	gboolean is_posted_to; /* the prefix alone takes POST, and not GET */
} SiteFolder;

/* For a folder: mcp_run_tool() on the request's project. */
json_t *site_call_tool(const HttpRequest *request, const Tool *tool,
		       json_t *arguments, GError **error);

/* "pages" may be NULL. */
Site *site_new(const McpService *service, const SitePages *pages,
	       SiteKind kind);
void site_free(Site *site);

HttpHandler site_handler(Site *site);

/* Where the service's internal site listens; NULL if it has none. */
const char *site_internal_address(const McpService *service);
