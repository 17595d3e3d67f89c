/*
 * indexer/extracts/transcript.h - a leased thread as text for a model
 */
#pragma once

#include "common/json/fields.h"

/* Every message in full. "thread" is from next_extraction_batch. */
GString *transcript_read(const char *token, const json_t *thread,
			 GError **error);

/*
 * Appends about "bytes" of it from "start" on, and returns where that ends. A
 * part that begins within a message repeats its heading.
 */
gsize transcript_append_part(GString *out, const GString *transcript,
			     gsize start, gsize bytes);
