/*
 * query/tools/query.c - the query tool
 */
#include "common/error.h"
#include "common/json/write.h"
#include "common/tool/budget.h"
#include "query/sql/page.h"
#include "query/sql/table.h"

static PageFormat
choose_format(const ToolCall *call)
{
	const char *format = tool_arg_text(call, "format");

	if (!format)
		return call->for_person ? PAGE_TEXTS : PAGE_CSV;
	return g_str_equal(format, "json") ? PAGE_JSON : PAGE_CSV;
}

static json_t *
query_run(ToolCall *call, GError **error)
{
	const char *sql = tool_arg_text(call, "sql");
	const PageRequest request = {
		.format = choose_format(call),
		.offset = tool_arg_int(call, "offset"),
		.max_rows = tool_arg_int(call, "max_rows"),
		.max_bytes = budget_room(call),
	};

	if (request.max_rows == 0)
		return fail_null(error, ANNALS_ERROR_INVALID,
				 "invalid max_rows: must be at least 1\n"
				 "hint: For a count alone, select count(*).");

	g_autoptr(Statement) statement =
		statement_prepare(call, sql, SQL_ANY_READ, error);
	return statement ? page_fetch(call, statement, &request, error) : NULL;
}

static void
query_print(Printer *out, const json_t *args, const json_t *result)
{
	if (json_is_string(result)) {
		print_bytes(out, STYLE_PLAIN, json_string_value(result),
			    json_string_length(result));
		return;
	}
	if (json_get_text(args, "format")) {
		g_autoptr(GString) text = g_string_new(NULL);

		json_write(text, result, JSON_FILTERED);
		print_format(out, STYLE_PLAIN, "%s\n", text->str);
		return;
	}

	g_autofree char *notice = page_notice(result, "--offset ");
	gint64 returned = json_get_int(result, "returned");
	print_table(out, json_object_get(result, "columns"),
		    json_object_get(result, "rows"));
	print_format(out, STYLE_FAINT, "(%" G_GINT64_FORMAT " row%s)\n",
		     returned, returned == 1 ? "" : "s");
	if (notice)
		print_aside(out, "%s", notice);
}

static const char *const formats[] = { "csv", "json", NULL };

static const ToolParam query_params[] = {
	{ .name = "sql",
	  .type = PARAM_TEXT,
	  .max_bytes = SQL_MAX_SIZE,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "One SELECT, WITH, VALUES, TABLE, SHOW or EXPLAIN, in PostgreSQL 15's syntax." },
	{ .name = "max_rows",
	  .type = PARAM_INT,
	  .max = 1000,
	  .fallback = 100,
	  .letter = 'n',
	  .help = "Most rows to return; 0 is an error." },
	{ .name = "offset",
	  .type = PARAM_INT,
	  .max = PAGE_MAX_OFFSET,
	  .strict = TRUE,
	  .help = "Rows to skip. Each page runs afresh, so give a unique ORDER BY." },
	{ .name = "format",
	  .type = PARAM_CHOICE,
	  .choices = formats,
	  .no_fallback = TRUE,
	  .help = "json gives typed rows. Default: csv, where NULL is None; for the subcommand, a table." },
	{ 0 }
};

const Tool query_tool = {
	.name = "query",
	.summary = "Run one read-only SQL statement.",
	.description =
		"For counts, joins and graph walks that no other tool offers. FROM takes cypher('annals', $$ MATCH ... RETURN x $$) AS (x agtype). Call get_ontology first, for the tables and examples. Limits: 10 s, 1 MiB.",
	.example =
		"annals query 'SELECT author_name, count(*) FROM code_commits GROUP BY 1 ORDER BY 2 DESC'",
	.params = query_params,
	.access = TOOL_OWN_TRANSACTION,
	.scope = TOOL_FOR_ANY_DATABASE,
	.run = query_run,
	.print = query_print,
};
