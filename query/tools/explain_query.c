/*
 * query/tools/explain_query.c - the explain_query tool
 */
#include <math.h>

#include "common/error.h"
#include "query/sql/page.h"
#include "query/sql/table.h"

#define MAX_COSTLIEST 8

static double
get_number(const json_t *node, const char *key)
{
	return json_number_value(json_object_get(node, key));
}

static void
put_rounded(json_t *object, const char *key, double value)
{
	json_put_real(object, key, round(MAX(value, 0) * 1000) / 1000);
}

/* "Index Scan using messages_pkey on messages", for the caller to free. */
static char *
node_title(const json_t *node)
{
	static const char *const parts[][2] = {
		{ "", "Node Type" },	     { " using ", "Index Name" },
		{ " on ", "Relation Name" }, { " on ", "Function Name" },
		{ " on ", "CTE Name" },
	};
	GString *title = g_string_new(NULL);

	for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
		if (json_get_text(node, parts[i][1]))
			g_string_append_printf(
				title, "%s%s", parts[i][0],
				json_get_text(node, parts[i][1]));
	return g_string_free(title, FALSE);
}

/* The times of parallel workers overlap, so they are shared out among them. */
static double
node_ms(const json_t *node, double processes)
{
	return get_number(node, "Actual Total Time") *
	       get_number(node, "Actual Loops") / processes;
}

/* Lists the node and those below it, each without its children's share. */
static void
list_nodes(GPtrArray *entries, const json_t *node, double processes)
{
	g_autofree char *title = node_title(node);
	double cost = get_number(node, "Total Cost");
	double ms = node_ms(node, processes);
	json_t *entry = json_object(), *child;
	gsize i;

	g_ptr_array_add(entries, entry);
	processes += get_number(node, "Workers Launched");
	json_array_foreach(json_object_get(node, "Plans"), i, child) {
		cost -= get_number(child, "Total Cost");
		ms -= node_ms(child, processes);
		list_nodes(entries, child, processes);
	}

	json_put_text(entry, "node", title);
	put_rounded(entry, "own_cost", cost);
	put_rounded(entry, "estimated_rows", get_number(node, "Plan Rows"));
	if (!json_object_get(node, "Actual Loops"))
		return;
	put_rounded(entry, "own_ms", ms);
	put_rounded(entry, "rows", get_number(node, "Actual Rows"));
	json_put_int(entry, "loops", (gint64)get_number(node, "Actual Loops"));
}

static int
costlier_first(gconstpointer one, gconstpointer other)
{
	const json_t *a = *(json_t *const *)one, *b = *(json_t *const *)other;
	const char *key = json_object_get(a, "own_ms") ? "own_ms" : "own_cost";

	return (get_number(a, key) < get_number(b, key)) -
	       (get_number(a, key) > get_number(b, key));
}

static json_t *
summarize(const json_t *explained)
{
	g_autoptr(GPtrArray) entries =
		g_ptr_array_new_with_free_func((GDestroyNotify)json_decref);
	json_t *plan = json_object_get(explained, "Plan");
	json_t *result = json_object();

	put_rounded(result, "total_cost", get_number(plan, "Total Cost"));
	put_rounded(result, "estimated_rows", get_number(plan, "Plan Rows"));
	if (json_object_get(explained, "Execution Time")) {
		put_rounded(result, "planning_ms",
			    get_number(explained, "Planning Time"));
		put_rounded(result, "execution_ms",
			    get_number(explained, "Execution Time"));
	}

	json_t *costliest = json_put_array(result, "costliest");
	list_nodes(entries, plan, 1);
	g_ptr_array_sort(entries, costlier_first);
	for (guint i = 0; i < MIN(entries->len, MAX_COSTLIEST); i++)
		json_array_append(costliest, entries->pdata[i]);
	json_object_set(result, "plan", plan);
	return result;
}

/* Half a plan would mislead, so it is whole or an error. */
static json_t *
read_plan(SqlSession *session, GError **error)
{
	g_autoptr(json_t) plans = NULL;
	const PGresult *row;
	SqlStep step;

	while ((step = sql_session_next(session, &row, error)) == SQL_ROW)
		if (!plans && PQgetlength(row, 0, 0) <= PAGE_MAX_SIZE)
			plans = json_loads(PQgetvalue(row, 0, 0),
					   JSON_DECODE_INT_AS_REAL, NULL);
	if (step == SQL_FAILED)
		return NULL;
	if (!plans)
		return fail_null(error, ANNALS_ERROR_LIMIT,
				 "the plan is larger than the limit of 1 MiB\n"
				 "hint: Explain a part of the query.");
	return summarize(json_array_get(plans, 0));
}

static json_t *
explain_run(ToolCall *call, GError **error)
{
	g_autoptr(Statement) query = statement_prepare(
		call, tool_arg_text(call, "sql"), SQL_QUERY_ALONE, error);

	if (!query)
		return NULL;

	/* After the options' closing bracket, only the query can follow. */
	g_autofree char *sql =
		g_strconcat(tool_arg_bool(call, "analyze") ?
				    "EXPLAIN (FORMAT JSON, ANALYZE) " :
				    "EXPLAIN (FORMAT JSON) ",
			    query->sql, NULL);
	Statement explain = { query->given, sql, query->parameters };
	g_autoptr(SqlSession) session = sql_session_begin(call, error);
	if (!session || !sql_session_send(session, &explain, error))
		return NULL;
	return read_plan(session, error);
}

static void
print_node(Printer *out, const json_t *node, int depth)
{
	static const char *const conditions[] = { "Index Cond", "Hash Cond",
						  "Merge Cond", "Join Filter",
						  "Filter" };
	g_autofree char *title = node_title(node);
	json_t *child;
	gsize i;

	print_format(out, STYLE_PLAIN, "%*s%s", 2 * depth, "", title);
	print_format(out, STYLE_FAINT, "  (cost %.2f, rows %.0f)",
		     get_number(node, "Total Cost"),
		     get_number(node, "Plan Rows"));
	if (json_object_get(node, "Actual Loops"))
		print_format(out, STYLE_LINE_NUMBER,
			     " (%.3f ms, rows %.0f, loops %.0f)",
			     get_number(node, "Actual Total Time"),
			     get_number(node, "Actual Rows"),
			     get_number(node, "Actual Loops"));
	print_format(out, STYLE_PLAIN, "\n");
	for (i = 0; i < G_N_ELEMENTS(conditions); i++)
		if (json_get_text(node, conditions[i]))
			print_format(out, STYLE_FAINT, "%*s%s: %s\n",
				     2 * depth + 4, "", conditions[i],
				     json_get_text(node, conditions[i]));
	json_array_foreach(json_object_get(node, "Plans"), i, child)
		print_node(out, child, depth + 1);
}

static void
explain_print(Printer *out, const json_t *args, const json_t *result)
{
	static const char *const estimated[] = { "own_cost", "estimated_rows",
						 "node", NULL };
	static const char *const timed[] = { "own_ms", "estimated_rows", "rows",
					     "loops",  "node",		 NULL };
	gboolean analyzed = json_get_bool(args, "analyze");

	print_node(out, json_object_get(result, "plan"), 0);
	print_format(out, STYLE_PLAIN, "\n");
	print_objects(out, json_object_get(result, "costliest"),
		      analyzed ? timed : estimated);
	if (analyzed)
		print_format(out, STYLE_PLAIN,
			     "\nPlanning %.3f ms, execution %.3f ms\n",
			     get_number(result, "planning_ms"),
			     get_number(result, "execution_ms"));
}

static const ToolParam explain_params[] = {
	{ .name = "sql",
	  .type = PARAM_TEXT,
	  .max_bytes = SQL_MAX_SIZE,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "One query, without EXPLAIN." },
	{ .name = "analyze",
	  .type = PARAM_BOOL,
	  .help = "Run it, for real times and row counts." },
	{ 0 }
};

const Tool explain_query_tool = {
	.name = "explain_query",
	.summary = "Show a query's plan and its costliest nodes.",
	.description = "Use it when query is slow or times out.",
	.example =
		"annals explain-query --analyze 'SELECT count(*) FROM messages WHERE has_patch'",
	.params = explain_params,
	.access = TOOL_OWN_TRANSACTION,
	.scope = TOOL_FOR_ANY_DATABASE,
	.result =
		"total_cost:num estimated_rows:num planning_ms?:num execution_ms?:num "
		"costliest:[{node:str own_cost:num estimated_rows:num own_ms?:num rows?:num loops?:int}] "
		"plan:any",
	.run = explain_run,
	.print = explain_print,
};
