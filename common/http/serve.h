/*
 * common/http/serve.h - MCP over Streamable HTTP
 */
#pragma once

#include "common/http/site.h"

/* Checks "address", and the internal listener's, without listening. */
gboolean http_validate(const McpService *service, const char *address,
		       GError **error);

/*
 * Serves until SIGTERM or SIGINT, then lets the requests under way finish; a
 * second signal cuts that short. SIGHUP reopens the audit log. Call it before
 * any thread is started, since those would be sent the signals. "pages" may be
 * NULL.
 */
gboolean http_serve(const McpService *service, const SitePages *pages,
		    const char *address, GError **error);
