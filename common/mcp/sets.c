#include "common/mcp/sets.h"

#include "common/error.h"
#include "common/tool/params.h"
#include "common/tool/shape.h"

const char *const tool_set_names[] = { "all", "core", NULL };

gboolean
tool_set_find(const char *name, ToolSet *set, GError **error)
{
	for (*set = 0; tool_set_names[*set]; ++*set)
		if (g_ascii_strcasecmp(name, tool_set_names[*set]) == 0)
			return TRUE;

	g_autofree char *names = g_strjoinv(", ", (char **)tool_set_names);
	return fail(error, ANNALS_ERROR_INVALID,
		    "unknown tool set: it must be one of %s", names);
}

static json_t *
describe_fully(const Tool *tool, gboolean structured)
{
	json_t *entry = json_pack("{s:s}", "name", tool->name);
	g_autofree ToolParam *params = tool_params(tool);
	g_autofree char *description =
		g_strjoin(" ", tool->summary, tool->description, NULL);

	json_put_text(entry, "description", description);
	json_put(entry, "inputSchema", params_schema(params));
	if (structured && tool->result)
		json_put(entry, "outputSchema", shape_schema(tool->result));

	json_t *hints = json_put_object(entry, "annotations");
	json_put_bool(hints, "readOnlyHint", tool->effect == TOOL_READS);
	if (tool->effect != TOOL_READS)
		json_put_bool(hints, "destructiveHint",
			      tool->effect == TOOL_DESTROYS);
	json_put_bool(hints, "openWorldHint", FALSE);
	return entry;
}

/* A call that passes one of these limits is told so. */
static void
drop_limits(json_t *schema)
{
	static const char *const keys[] = { "minimum", "maximum", "maxLength",
					    "maxItems" };
	json_t *choice;
	gsize i;

	for (i = 0; i < G_N_ELEMENTS(keys); i++)
		json_object_del(schema, keys[i]);
	json_array_foreach(json_object_get(schema, "anyOf"), i, choice)
		drop_limits(choice);
}

/* The other arguments still work, so the schema does not forbid them. */
static json_t *
describe_briefly(const Tool *tool)
{
	g_autofree char *list =
		g_strconcat(tool->core, " project max_bytes", NULL);
	g_auto(GStrv) shown = g_strsplit(list, " ", 0);
	json_t *entry = describe_fully(tool, FALSE), *property;
	json_t *schema = json_object_get(entry, "inputSchema");
	json_t *properties = json_object_get(schema, "properties");
	const char *name;
	void *next;

	json_put_text(entry, "description", tool->summary);
	json_object_del(schema, "additionalProperties");
	json_object_foreach_safe(properties, next, name, property)
		if (g_strv_contains((const char *const *)shown, name))
			drop_limits(property);
		else
			json_object_del(properties, name);
	return entry;
}

/* On a plain SQL database, the core is the few tools that work there. */
static gboolean
is_in_core(const Tool *tool, const Project *project)
{
	if (project && project_kind(project) == PROJECT_SQL)
		return tool->scope != TOOL_FOR_CORPUS;
	return tool->core != NULL;
}

json_t *
tool_set_describe(ToolSet set, const Tool *tool, const Project *only,
		  gboolean structured)
{
	if (tool->is_unlisted)
		return NULL;
	if (set == TOOL_SET_ALL)
		return describe_fully(tool, structured);
	if (!is_in_core(tool, only))
		return NULL;
	return tool->core ? describe_briefly(tool) :
			    describe_fully(tool, FALSE);
}

gboolean
tool_set_admit(ToolSet set, ToolCall *call, GError **error)
{
	if (set == TOOL_SET_ALL)
		return TRUE;
	if (!call->tool->core && !is_in_core(call->tool, call->project))
		return fail(
			error, ANNALS_ERROR_USAGE,
			"%s is not in the tool set core\n"
			"hint: Connect with \"--tools all\", or with \"?tools=all\" in the URL.",
			call->tool->name);
	if (call->max_bytes > CORE_MAX_BYTES)
		tool_note(
			call,
			"max_bytes was lowered to %d, the most in the tool set core. The set all has no such limit.",
			CORE_MAX_BYTES);
	if (!call->max_bytes || call->max_bytes > CORE_MAX_BYTES)
		call->max_bytes = CORE_MAX_BYTES;
	return TRUE;
}
