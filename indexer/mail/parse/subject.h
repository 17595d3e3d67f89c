/*
 * indexer/mail/parse/subject.h - what a subject says besides its topic
 */
#pragma once

#include "indexer/mail/parse/message.h"

/*
 * Sets the members that follow from message->subject. Returns whether
 * subject_version is from a tag such as [PATCH v3], and so the patches' too.
 */
gboolean subject_parse(MailMessage *message);
