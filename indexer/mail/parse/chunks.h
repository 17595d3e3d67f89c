/*
 * indexer/mail/parse/chunks.h - passages of a size to rank and to embed
 */
#pragma once

#include "indexer/mail/parse/message.h"

/* Sets the chunks, from the subject and body_clean. */
void chunks_split(MailMessage *message);
