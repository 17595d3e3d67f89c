/*
 * indexer/mail/parse/lineage.h - what a posting says of other postings
 */
#pragma once

#include "indexer/mail/parse/headers.h"
#include "indexer/mail/parse/rules.h"

/*
 * Sets change_id, supersedes and based_on. A Message-ID looks like an address,
 * so "body" must not be redacted yet.
 */
void lineage_parse(const MailRules *rules, const Headers *headers, Span body,
		   MailMessage *message);
