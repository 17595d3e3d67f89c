/*
 * indexer/mail/parse/flowed.h - format=flowed text (RFC 3676), unwrapped
 */
#pragma once

#include "common/span.h"

/* A diff keeps its lines, though their trailing spaces look like wraps. */
void flowed_append(GString *out, Span text, gboolean delete_space);
