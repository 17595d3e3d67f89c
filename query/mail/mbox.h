/*
 * query/mail/mbox.h - stored messages as an mbox, with their addresses
 */
#pragma once

#include "query/mail/raw.h"

#define MBOX_MAX_MESSAGES 5000
#define MBOX_MAX_MIB 64

/*
 * The RawMail of the messages, with its bytes. It sorts them by date, and fails
 * with ANNALS_ERROR_LIMIT if they are more than an mbox may hold.
 */
GPtrArray *mbox_load(ToolCall *call, Ids *messages, GError **error);

/*
 * Appends a message in the format mboxrd. Of its header, only the fields that
 * its author wrote or that name its list are kept, each on one line.
 */
void mbox_append(GString *mbox, Span message);
