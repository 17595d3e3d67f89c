/*
 * indexer/mail/parse/clean.h - the words that a sender wrote in a message
 */
#pragma once

#include "common/span.h"
#include "indexer/mail/parse/message.h"

/*
 * Sets body_clean: the body less quotations and their attributions, inline
 * patches, diffstats, forwarded mail, footers and the signature.
 */
void clean_body(MailMessage *message);

/*
 * The lines that this keeps of a body, as Spans of it, but with any inline
 * patch. An empty one ends a paragraph. The caller unrefs the array.
 */
GArray *clean_lines(Span body);
