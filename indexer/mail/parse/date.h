/*
 * indexer/mail/parse/date.h - when a message was sent
 *
 * Times are Unix seconds, and 0 is unknown.
 */
#pragma once

#include "indexer/mail/parse/headers.h"

/*
 * Reads a date in any order that mailers and mbox separators write, or gives 0
 * unless it is a real one from 1990 to 2099. Without a zone it is UTC.
 */
gint64 mail_date_parse(Span text);

/* The Date field, unless the time of arrival makes it implausible. */
gint64 mail_date_sent(const Headers *headers, gint64 arrived_at);

/*
 * For a time that may be only that of a download or a copy: returns it if the
 * message has no usable date of its own, and otherwise 0.
 */
gint64 mail_date_last_resort(Span message, gint64 seen_at);
