/*
 * query/web/pages.h - the web reader's files
 *
 * The reader runs in the browser and gets all that it shows from /mcp, under
 * the same key and limits as any client. The server only hands it its files,
 * from data/web, and the operator's links.
 */
#pragma once

#include "common/http/site.h"

/* Fails on a link that a browser should not be given. */
gboolean web_check_settings(GError **error);

/* NULL if the operator has turned the reader off. */
const SitePages *web_pages(void);
