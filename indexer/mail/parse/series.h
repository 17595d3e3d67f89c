/*
 * indexer/mail/parse/series.h - the version and part in a patch's file name
 *
 * Only forms that names use reliably count; docs/mail-parsing.md lists them.
 */
#pragma once

#include "indexer/mail/parse/rules.h"

/* Sets version, part and has_bare_number from the patch's filename. */
void series_parse(const MailRules *rules, gint64 sent_at, MailPatch *patch);
