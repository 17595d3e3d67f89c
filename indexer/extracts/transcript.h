/*
 * indexer/extracts/transcript.h - a leased thread as text for a model
 */
#pragma once

#include "common/span.h"
#include "common/tool/tool.h"

/* Calls one of the indexer's tools. Takes over "args". "refusal" may be NULL.
 */
json_t *call_own_tool(const Tool *tool, json_t *args, json_t **refusal,
		      GError **error);

/* Every message in full. "thread" is from next_extraction_batch. */
GString *transcript_read(const char *token, const json_t *thread,
			 GError **error);

/*
 * Appends about "bytes" of it from "start" on, and returns where that ends. A
 * part that begins within a message repeats its heading.
 */
gsize transcript_append_part(GString *out, const GString *transcript,
			     gsize start, gsize bytes);
