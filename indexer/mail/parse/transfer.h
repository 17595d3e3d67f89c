/*
 * indexer/mail/parse/transfer.h - base64, quoted-printable and uuencode
 */
#pragma once

#include <gmime/gmime.h>

#include "common/span.h"

/*
 * Undoes a Content-Transfer-Encoding. Returns "body" itself if there is
 * nothing to undo, and otherwise the contents of "buffer", which was empty.
 */
Span transfer_decode(GMimeContentEncoding encoding, Span body, GString *buffer);

/*
 * Finds the first whole file from "begin 644 NAME" to "end", as mailers
 * attached them before MIME. GMime decodes such a block, but finds none.
 */
gboolean uuencoded_find(Span text, Span *block, Span *name);
