/*
 * indexer/mail/parse/html.h - HTML mail as its writer would have typed it
 */
#pragma once

#include "common/span.h"

/* "html" is UTF-8. Blocks become lines, and a blockquote's begin with "> ". */
void html_append_text(GString *out, Span html);

/* The charset that a <meta> near the start names, or NULL. A new string. */
char *html_declared_charset(Span html);
