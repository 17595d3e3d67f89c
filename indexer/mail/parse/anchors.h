/*
 * indexer/mail/parse/anchors.h - the files, commits and so on that mail names
 */
#pragma once

#include "indexer/mail/parse/rules.h"

/* Sets the anchors, from the subject, body_clean and the patches' paths. */
void anchors_find(const MailRules *rules, MailMessage *message);
