/*
 * indexer/mail/parse/html.h - HTML mail as its writer would have typed it
 */
#pragma once

#include <libxml/HTMLparser.h>

#include "common/span.h"

/*
 * Gives any page, however malformed, as events. The handler's context is the
 * parser, from which html_data() gets "data". FALSE if the handler stopped it.
 */
gboolean html_walk(Span html, const htmlSAXHandler *handler, void *data);
void *html_data(void *context);

/*
 * "html" is UTF-8. Blocks become lines, and a blockquote's begin with "> ".
 * FALSE if it gave up at absurd nesting.
 */
gboolean html_append_text(GString *out, Span html);

/* The charset that a <meta> near the start names, or NULL. A new string. */
char *html_declared_charset(Span html);
