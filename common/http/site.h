/*
 * common/http/site.h - what one listener serves, and to whom
 *
 *	POST /mcp	for allowed hosts and origins, with the key, within
 *limits GET /metrics	the same but for the limits; internal, if there is one
 *	GET /healthz	to anyone: the process answers
 *	GET /readyz	to anyone: and so does its database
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

Site *site_new(const McpService *service, SiteKind kind);
void site_free(Site *site);

HttpHandler site_handler(Site *site);

/* How many requests the public site runs at once. */
int site_max_calls(void);
