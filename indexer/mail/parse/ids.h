/*
 * indexer/mail/parse/ids.h - a message's own ID, and those of its ancestors
 */
#pragma once

#include "indexer/mail/parse/headers.h"
#include "indexer/mail/parse/message.h"

/* Sets message_id and references; sent_at must be set. */
void ids_parse(const Headers *headers, Span raw, MailMessage *message);
