/*
 * indexer/mail/parse/clean.h - the words that a sender wrote in a message
 */
#pragma once

#include "indexer/mail/parse/message.h"

/*
 * Sets body_clean: the body less quotations and their attributions, inline
 * patches, diffstats, forwarded mail, footers and the signature.
 */
void clean_body(MailMessage *message);
