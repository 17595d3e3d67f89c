/*
 * query/mail/quotes.h - a sender's own words, with what they answer
 */
#pragma once

#include "common/span.h"

/*
 * Returns "own", the body_clean of a message, with the last "count" lines of
 * each quote that its "body" has between them. A quote that nothing follows is
 * left out. The caller frees the text.
 */
char *quotes_restore(Span own, Span body, guint count);
