/*
 * query/tools/list_projects.c - the list_projects tool
 */
#include "common/project/survey.h"
#include "query/answer/page.h"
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

	json_t *result = json_object();
	Page page = page_of(call, projects->len);

	page_put(call, result, page);
	g_ptr_array_remove_range(projects, 0, MIN(projects->len, page.offset));
	g_ptr_array_set_size(projects, (int)page.count);
	json_put(result, "projects", projects_describe(projects, call->notes));
	return result;
}

static void
list_projects_print(Printer *out, G_GNUC_UNUSED const json_t *args,
		    const json_t *result)
{
	static const char *const keys[] = { "name", "kind", NULL };

	print_objects(out, json_object_get(result, "projects"), keys);
	print_next_page(out, result);
}

const Tool list_projects_tool = {
	.name = "list_projects",
	.summary = "List the projects that a tool's project argument may name.",
	.description =
		"A corpus has code and mail. On a project of kind sql, only query, describe_table, explain_query and get_ontology work.",
	.example = "annals list-projects",
	.params =
		(const ToolParam[]){ PAGE_PARAMS("projects", 500, 500), { 0 } },
	.access = TOOL_NO_DATABASE,
	.scope = TOOL_FOR_SERVER,
	.core = "",
	.result = PAGE_FIELDS "projects:[{name:str kind:(corpus|sql)}]",
	.paging = PAGED("projects"),
	.run = list_projects_run,
	.print = list_projects_print,
};
