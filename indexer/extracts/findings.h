/*
 * indexer/extracts/findings.h - from a model's answer to a submission
 */
#pragma once

#include "common/json/fields.h"

/*
 * Does for the model what takes tool calls: gets the drafts' ids, and submits.
 * Returns the tool's result, whether "accepted" or with "errors".
 */
json_t *findings_submit(const char *token, gint64 thread_id,
			const json_t *findings, GError **error);
