/*
 * indexer/mail/parse/sender.h - who wrote a message
 */
#pragma once

#include "indexer/mail/parse/headers.h"
#include "indexer/mail/parse/rules.h"

/* Sets from_name and from_address. */
void sender_parse(const MailRules *rules, const Headers *headers,
		  MailMessage *message);
