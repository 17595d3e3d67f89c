/*
 * query/tools/list_projects.c - the list_projects tool
 */
#include "common/project/survey.h"
#include "query/sql/table.h"

static json_t *
list_projects_run(ToolCall *call, G_GNUC_UNUSED GError **error)
{
	g_autoptr(GPtrArray) faults =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
	g_autoptr(GPtrArray) projects = projects_list(
		&call->caller, call->for_stranger ? NULL : faults);

	for (guint i = 0; i < faults->len; i++)
		tool_note(call, "A project is left out: %s",
			  ((GError *)faults->pdata[i])->message);
	return json_pack("{s:o}", "projects",
			 projects_describe(projects, call->notes));
}

static void
list_projects_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		    const json_t *result)
{
	static const char *const keys[] = { "name", "kind", NULL };

	print_objects(out, json_object_get(result, "projects"), keys);
}

const Tool list_projects_tool = {
	.name = "list_projects",
	.summary = "List the projects that a tool's project argument may name.",
	.description =
		"A corpus has code and mail. On a project of kind sql, only query, describe_table, explain_query and get_ontology work.",
	.example = "annals list-projects",
	.access = TOOL_NO_DATABASE,
	.scope = TOOL_FOR_SERVER,
	.core = "",
	.result = "projects:[{name:str kind:(corpus|sql)}]",
	.run = list_projects_run,
	.print = list_projects_print,
};
