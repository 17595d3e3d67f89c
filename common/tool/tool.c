/*
 * common/tool/tool.c - what a tool asks of its call
 */
#include "common/tool/tool.h"

#include "common/error.h"
#include "common/tool/params.h"

/*
 * The arguments of every tool. A row here gives each its schema, its checks and
 * its flag; the machinery around the tool gives it its meaning. A tool
 * that writes has only the first.
 */
static const ToolParam shared_params[] = {
	{ .name = "project",
	  .type = PARAM_TEXT,
	  .max_bytes = PROJECT_MAX_NAME,
	  .too_long = "list_projects has the names.",
	  .placeholder = "NAME",
	  .help = "A name from list_projects." },
	{ .name = "max_bytes",
	  .type = PARAM_INT,
	  .min = 2000,
	  .help = "Cut the answer to this size." },
	{ .name = "list_page",
	  .type = PARAM_INT,
	  .min = 1,
	  .help = "The last result's next_list_page." },
	{ 0 }
};

ToolParam *
tool_params(const Tool *tool)
{
	gsize own = 0;

	while (tool->params && tool->params[own].name)
		own++;

	ToolParam *params = g_new(ToolParam, own + G_N_ELEMENTS(shared_params));
	for (gsize i = 0; i < own; i++)
		params[i] = tool->params[i];
	memcpy(params + own, shared_params, sizeof shared_params);

	/* To ask again for the next page would write again. */
	if (tool->effect != TOOL_READS)
		params[own + 1] = (ToolParam){ 0 };
	return params;
}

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

double
tool_arg_real(const ToolCall *call, const char *name)
{
	return json_number_value(json_object_get(call->args, name));
}

const json_t *
tool_arg_json(const ToolCall *call, const char *name)
{
	return json_object_get(call->args, name);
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

json_t *
tool_arg_problems(const ToolCall *call)
{
	json_t *problems = json_array();

	for (const ToolParam *p = call->tool->params; p && p->name; p++) {
		json_t *value = json_object_get(call->args, p->name);

		if (value && p->checked_by_tool)
			param_list_problems(p, value, problems);
	}
	return problems;
}

json_t *
tool_refuse(ToolCall *call, json_t *refusal, const char *why, GError **error)
{
	json_decref(call->refusal);
	call->refusal = refusal;
	return fail_null(error, ANNALS_ERROR_INVALID, "%s", why);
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

gboolean
tool_check_time(const ToolCall *call, GError **error)
{
	return !tool_out_of_time(call) || tool_fail_late(call, error);
}

gboolean
tool_check_overtime(const ToolCall *call, GError **error)
{
	return (!call->cancelled &&
		g_get_monotonic_time() <=
			call->deadline + G_TIME_SPAN_SECOND) ||
	       tool_fail_late(call, error);
}

gboolean
tool_fail_late(const ToolCall *call, GError **error)
{
	return fail(
		error, ANNALS_ERROR_LIMIT,
		"the call ran past its time limit of %d ms\n"
		"hint: Narrow the call, as with a more specific query or fewer paths.",
		(int)((call->deadline - call->started) /
		      G_TIME_SPAN_MILLISECOND));
}
