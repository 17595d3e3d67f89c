/*
 * common/mcp/sets.h - which tools a client is shown, and how
 *
 * An agent pays for the list of tools, and for each answer, out of its context.
 * So the set "core" has few tools, described briefly, with small answers.
 */
#pragma once

#include "common/tool/tool.h"

#define CORE_MAX_BYTES 24000

typedef enum {
	TOOL_SET_ALL,
	TOOL_SET_CORE,
} ToolSet;

/* In the same order. Ends with NULL. */
extern const char *const tool_set_names[];

/* Fails with ANNALS_ERROR_INVALID, naming the sets. */
gboolean tool_set_find(const char *name, ToolSet *set, GError **error);

/*
 * A tool's entry in tools/list; NULL if the set lacks it. "only" is the
 * one project that the client can ask about, or NULL. "structured" says whether
 * its revision has output schemas.
 */
json_t *tool_set_describe(ToolSet set, const Tool *tool, const Project *only,
			  gboolean structured);

/* Fails if the set lacks the call's tool, and else bounds its answer. */
gboolean tool_set_admit(ToolSet set, ToolCall *call, GError **error);
