/*
 * tests/programs/unguarded.c - the query tool without its parser check
 *
 * It shows what the other layers stop by themselves; "annals" has no such
 * switch. Each line of input is the arguments of a call, and each line of
 * output its result or {"error": ...}.
 */
#include <stdio.h>

#include "common/config/config.h"
#include "common/tool/call.h"
#include "query/sql/page.h"

static json_t *
unguarded_run(ToolCall *call, GError **error)
{
	static const PageRequest request = { PAGE_JSON, .max_rows = 100,
					     .max_bytes = PAGE_MAX_SIZE };
	g_autofree char *sql = g_strdup(tool_arg_text(call, "sql"));
	g_autoptr(GPtrArray) none = g_ptr_array_new();

	return page_fetch(call, &(Statement){ sql, sql, none }, &request,
			  error);
}

static const ToolParam params[] = {
	{ .name = "sql", .type = PARAM_TEXT, .required = TRUE }, { 0 }
};

static const Tool unguarded_tool = { .name = "unguarded",
				     .params = params,
				     .access = TOOL_OWN_TRANSACTION,
				     .run = unguarded_run };

static void
answer(const json_t *given)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(ToolCall) call =
		tool_call_new(&unguarded_tool, given, FALSE, &error);
	g_autoptr(json_t) result =
		call && tool_call_open(call, &(ProjectAccess){ 0 }, &error) ?
			tool_call_run(call, &error) :
			NULL;

	if (!result)
		result = json_pack("{s:s}", "error", error->message);
	json_write(line, result, JSON_REPAIRED);
	puts(line->str);
}

int
main(void)
{
	json_t *given;

	if (!config_load(NULL))
		return 1;
	while ((given = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL))) {
		answer(given);
		json_decref(given);
	}
	return 0;
}
