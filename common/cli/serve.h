/*
 * common/cli/serve.h - the command "serve", for both programs
 */
#pragma once

#include "common/http/site.h"

/* Those that the service has now. Fails if the file of one cannot be used. */
GPtrArray *cli_served_projects(const McpService *service, GError **error);

/*
 * "args" may have "stdio", "validate" and "listen", whose default is "address".
 * "pages" may be NULL.
 */
gboolean cli_serve(const McpService *service, const SitePages *pages,
		   const char *address, const json_t *args, GError **error);
