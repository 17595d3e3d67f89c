/*
 * indexer/extracts/own_tools.h - the driver calls the tools as an agent would
 */
#pragma once

#include "common/tool/tool.h"

extern const Tool next_extraction_batch_tool, read_messages_tool,
	match_extracts_tool, submit_extracts_tool;

/* Takes over "args". "refusal" may be NULL. */
json_t *call_own_tool(const Tool *tool, json_t *args, json_t **refusal,
		      GError **error);
