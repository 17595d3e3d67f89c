/*
 * common/tool/call.h - running a tool, for the front ends
 */
#pragma once

#include "common/json/write.h"
#include "common/tool/tool.h"

/*
 * Looks in a table that ends with NULL. Fails with ANNALS_ERROR_USAGE, naming
 * the nearest tool.
 */
const Tool *tool_find(const Tool *const *tools, const char *name,
		      GError **error);

/*
 * Checks "given", the caller's object or NULL: see params_check_limits() and
 * params_check().
 */
ToolCall *tool_call_new(const Tool *tool, const json_t *given,
			gboolean for_person, GError **error);

/* From the "args" and "notes" of a call that another process has checked. */
ToolCall *tool_call_new_checked(const Tool *tool, json_t *args, json_t *notes);
void tool_call_free(ToolCall *call);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ToolCall, tool_call_free)

/*
 * Gives the call its project: the one that its argument names, if the caller
 * may reach that. A call needs one before it runs.
 */
gboolean tool_call_open(ToolCall *call, const ProjectAccess *caller,
			GError **error);

/*
 * Returns the result. An object has the call's notes in it; those of a text
 * stay in call->notes. After a failure, call->refusal may say more.
 */
json_t *tool_call_run(ToolCall *call, GError **error);

/* From any thread, without blocking: stops the call's work and statement. */
void tool_call_cancel(ToolCall *call);

/*
 * Appends an object's JSON, or a text itself, through the outbound filter. If
 * that changes anything, a note says so.
 */
void tool_call_render(ToolCall *call, json_t *result, GString *out);
