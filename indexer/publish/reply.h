/*
 * indexer/publish/reply.h - a review as a reply on the list
 */
#pragma once

#include "indexer/publish/channel.h"

/*
 * Those whom the policy names, and the address in the posting's From header if
 * it asks for that. The caller frees the list, which may be empty.
 */
GStrv reply_recipients(const Publication *item);

/* One message for the whole version, for the caller to free. */
char *reply_compose(const Publication *item, GError **error);
