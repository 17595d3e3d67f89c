#include "indexer/extracts/own_tools.h"

#include "common/tool/call.h"

json_t *
call_own_tool(const Tool *tool, json_t *args, json_t **refusal, GError **error)
{
	g_autoptr(json_t) owned = args;
	g_autoptr(ToolCall) call = tool_call_new(tool, owned, FALSE, error);

	if (!call)
		return NULL;
	call->project = project_in_use();

	json_t *result = tool_call_run(call, error);
	if (refusal)
		*refusal = json_incref(call->refusal);
	return result;
}
