/*
 * common/tool/tool.c - what a tool asks of its call
 */
#include "common/tool/tool.h"

gboolean
tool_has_arg(const ToolCall *call, const char *name)
{
	return json_object_get(call->args, name) != NULL;
}

const char *
tool_arg_text(const ToolCall *call, const char *name)
{
	return json_get_text(call->args, name);
}

gint64
tool_arg_int(const ToolCall *call, const char *name)
{
	return json_get_int(call->args, name);
}

gboolean
tool_arg_bool(const ToolCall *call, const char *name)
{
	return json_get_bool(call->args, name);
}

GStrv
tool_arg_texts(const ToolCall *call, const char *name)
{
	return json_get_texts(call->args, name);
}

void
tool_note(ToolCall *call, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *note = g_strdup_vprintf(format, args);
	va_end(args);
	json_array_append_new(call->notes, json_text(note));
}

gboolean
tool_out_of_time(const ToolCall *call)
{
	return call->cancelled || g_get_monotonic_time() > call->deadline;
}
