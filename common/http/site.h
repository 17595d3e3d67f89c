/*
 * common/http/site.h - what one listener serves, and to whom
 *
 *	POST /mcp	to allowed hosts and origins, with the key, rationed
 *	GET /metrics	the same but unrationed; internal, if there is one
 *	GET /healthz	to anyone: the process answers
 *	GET /readyz	to anyone: and so does its database
 *	/all/...	as /mcp; the key may be the password of a Basic login
 *	GET any page	to allowed hosts
 *
 * Under /p/NAME, /mcp, /all/ and the pages are those of that project alone.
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

/* Raw mail. "path" is what follows /all/, and points into the request's. */
typedef struct SiteArchive {
	void (*answer)(HttpRequest *request, const char *path,
		       Project *project);
} SiteArchive;

/* "pages" may be NULL. */
Site *site_new(const McpService *service, const SitePages *pages,
	       SiteKind kind);
void site_free(Site *site);

HttpHandler site_handler(Site *site);

/* Where the service's internal site listens; NULL if it has none. */
const char *site_internal_address(const McpService *service);
