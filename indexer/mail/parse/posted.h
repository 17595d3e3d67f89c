/*
 * indexer/mail/parse/posted.h - a patch's bytes, as they were posted
 *
 * Text is stored as UTF-8 with LF line ends. But a patch to a file in Latin-1,
 * or to one with CRLFs, applies only with the bytes that it was sent with. So
 * where converting changed a patch, those are kept too, redacted alike.
 */
#pragma once

#include "indexer/mail/parse/rules.h"

/*
 * A part's decoded bytes, less the CRs that only its transport added. NULL if
 * they hold no diff, or are just what they were "converted" to.
 */
GString *posted_bytes(Span bytes, const GString *converted);

/* Sets patch->bytes to the redacted "bytes", if they are the patch's lines. */
void posted_keep(MailPatch *patch, Span bytes);
