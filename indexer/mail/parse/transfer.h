/*
 * indexer/mail/parse/transfer.h - base64, quoted-printable and uuencode
 */
#pragma once

#include "common/span.h"

/* Skips what is not base64, and needs no padding. */
void base64_append(GString *out, Span text);

/*
 * Undoes a Content-Transfer-Encoding. Returns "body" itself if there is
 * nothing to undo, and otherwise the contents of "buffer".
 */
Span transfer_decode(Span encoding, Span body, GString *buffer);

/*
 * Finds the first whole file from "begin 644 NAME" to "end", as mailers
 * attached them before MIME. Decode "block" as "uuencode".
 */
gboolean uuencoded_find(Span text, Span *block, Span *name);
