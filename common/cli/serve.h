/*
 * common/cli/serve.h - the command "serve", for both programs
 */
#pragma once

#include "common/http/site.h"

/*
 * "args" may have "stdio", "validate" and "listen", whose default is "address".
 * "pages" may be NULL.
 */
gboolean cli_serve(const McpService *service, const SitePages *pages,
		   const char *address, const json_t *args, GError **error);
