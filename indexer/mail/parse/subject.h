/*
 * indexer/mail/parse/subject.h - what a subject says besides its topic
 */
#pragma once

#include "indexer/mail/parse/message.h"
#include "indexer/mail/parse/prefix.h"

typedef struct {
	Span topic; /* what is left without "Re:", "Fwd:" and the prefix */
	gboolean is_reply;
	Prefix prefix;
} Subject;

/* The result borrows the text. */
Subject subject_read(const char *text);

/*
 * The version that ends a topic, as in "Add gauges (v2)" or "Add gauges v2",
 * which it takes off. Empty if there is none.
 */
Span subject_take_last_version(Span *topic);

/*
 * Sets the members that follow from message->subject. Returns whether
 * subject_version is surely a version of the message's patches, as in
 * "[PATCH v3]", and not merely a word of the topic.
 */
gboolean subject_parse(MailMessage *message);
