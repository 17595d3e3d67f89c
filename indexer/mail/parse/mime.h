/*
 * indexer/mail/parse/mime.h - a message's text and files, from its MIME parts
 */
#pragma once

#include "indexer/mail/parse/files.h"
#include "indexer/mail/parse/headers.h"

/*
 * Returns the body, not yet redacted: the inline text, then any forwarded
 * messages. Everything else goes to "files".
 */
GString *mime_read(const Headers *headers, Files *files);
