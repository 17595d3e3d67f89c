/*
 * indexer/mail/parse/redact.h - text without its email addresses
 */
#pragma once

#include "indexer/mail/parse/rules.h"

#define REDACTED "[email]"

/*
 * Replaces each address in valid UTF-8, also one spelt with "%40", "(at)" or
 * "(a)", or bracketed with " at ". A Message-ID looks the same, and stays only
 * in the URL of an archive. The sign that begins a diff's line always stays.
 */
void redact(const MailRules *rules, GString *text);

/* The same for a string, which it takes over. */
char *redact_string(const MailRules *rules, char *text);
