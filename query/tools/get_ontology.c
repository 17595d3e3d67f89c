/*
 * query/tools/get_ontology.c - the get_ontology tool
 *
 * All that it says of a table or a function comes from the schema's comments,
 * and of the graph from its catalogue.
 */
#include "common/json/rows.h"
#include "common/project/reader.h"
#include "common/tool/graph.h"
#include "query/sql/catalog.h"
#include "query/sql/diagram.h"
#include "query/sql/examples.h"
#include "query/sql/loaded.h"
#include "query/sql/table.h"

#define BRANCHES_PER_PAGE 2000

/* What begins the comment of a column that is of no use to callers. */
#define BOOKKEEPING "Bookkeeping:"

static const char tables_sql[] =
	"SELECT oid::int8, relname::text, obj_description(oid, 'pg_class')"
	"  FROM pg_class"
	" WHERE relnamespace = 'annals'::regnamespace"
	"   AND relkind IN ('r', 'p', 'v', 'm') ORDER BY relname";

/* In any other database. A name has its schema where a query needs that. */
static const char other_tables_sql[] =
	"SELECT c.oid::int8, c.oid::regclass::text, obj_description(c.oid, 'pg_class')"
	"  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
	" WHERE " SQL_IS_USER_SCHEMA
	" AND NOT relispartition AND " SQL_IS_READABLE " ORDER BY 2";

static const char functions_sql[] =
	"SELECT json_agg(json_build_object("
	"         'function', format('%s(%s)', proname, pg_get_function_arguments(oid)),"
	"         'returns', pg_get_function_result(oid),"
	"         'description', obj_description(oid, 'pg_proc'))"
	"       ORDER BY proname) AS functions"
	"  FROM pg_proc"
	" WHERE pronamespace = 'annals'::regnamespace AND NOT EXISTS ("
	"       SELECT FROM pg_depend WHERE objid = pg_proc.oid AND deptype = 'e')";

static void
drop_bookkeeping(json_t *columns)
{
	for (gsize i = json_array_size(columns); i-- > 0;) {
		const char *comment = json_get_text(json_array_get(columns, i),
						    "description");

		if (comment && g_str_has_prefix(comment, BOOKKEEPING))
			json_array_remove(columns, i);
	}
}

static void
put_columns(json_t *table, const json_t *columns)
{
	g_autoptr(GString) list = g_string_new(NULL);
	json_t *comments = json_object(), *column;
	gsize i;

	json_array_foreach(columns, i, column) {
		const char *name = json_get_text(column, "name");

		g_string_append_printf(list, "%s%s %s", i ? ", " : "", name,
				       json_get_text(column, "type"));
		json_put_text(comments, name,
			      json_get_text(column, "description"));
	}
	json_put_text(table, "columns", list->str);
	json_put(table, "comments", comments);
}

static gboolean
put_tables(json_t *result, ToolCall *call, const char *sql, GError **error)
{
	g_autoptr(PGresult) rows = db_query(call->db, sql, NULL, error);
	g_autoptr(json_t) relations = json_object();
	json_t *tables = json_put_array(result, "tables");

	for (int row = 0; row < PQntuples(rows); row++) {
		const char *name = db_get_text(rows, row, 1);
		json_t *table = json_push_object(tables);
		json_t *columns = catalog_columns(
			call->db, db_get_int(rows, row, 0), error);

		if (!columns)
			return FALSE;
		drop_bookkeeping(columns);
		json_put_text(table, "table", name);
		json_put_text(table, "description", db_get_text(rows, row, 2));
		put_columns(table, columns);
		json_put(relations, name, columns);
	}
	if (tool_arg_bool(call, "diagram")) {
		g_autofree char *diagram = diagram_draw(relations);

		json_put_text(result, "diagram", diagram);
	}
	return rows != NULL;
}

static void
put_advice(json_t *result)
{
	json_put_text(
		result, "tables_note",
		"Names need no schema. messages.message_id, parent_message_id, root_message_id and code_commit_threads.message_id are Message-IDs; message_id in other tables is messages.id. "
		"In Cypher each vertex also has the property key, times are ISO 8601 strings, and edges have no properties.");
	json_put(result, "examples",
		 json_pack("{s:o,s:o,s:o}", "cypher",
			   json_texts(cypher_examples), "graph",
			   json_texts(graph_examples), "sql",
			   json_texts(sql_examples)));
	json_put(result, "search_modes",
		 json_pack("{s:s,s:s,s:s}", "fulltext",
			   "BM25 over stemmed words and identifiers.",
			   "semantic", "By meaning. It needs embeddings.",
			   "hybrid",
			   "Both, fused; without embeddings, fulltext."));
}

/* Every field is there, since callers count on that, but most are empty. */
static json_t *
describe_plain_database(ToolCall *call, GError **error)
{
	g_autoptr(json_t) result = json_pack(
		"{s:s,s:[],s:{s:s,s:s,s:[],s:[]},s:{s:[],s:[],s:[]},s:{s:s,s:s,s:s},s:o}",
		"tables_note",
		"This project is a plain SQL database. Only its tables are described, and only query, describe_table and explain_query work on them.",
		"functions", "graph", "name", "", "keys", "", "vertices",
		"edges", "examples", "cypher", "graph", "sql", "search_modes",
		"fulltext", "", "semantic", "", "hybrid", "", "loaded",
		loaded_describe_nothing());

	return put_tables(result, call, other_tables_sql, error) ?
		       g_steal_pointer(&result) :
		       NULL;
}

static json_t *
ontology_run(ToolCall *call, GError **error)
{
	g_autoptr(json_t) result = json_object();
	Db *db = call->db;

	if (project_kind(call->project) == PROJECT_SQL)
		return describe_plain_database(call, error);
	if (!db_script(db, "SET LOCAL TimeZone = UTC", error) ||
	    !graph_put(result, db, error) ||
	    !put_tables(result, call, tables_sql, error) ||
	    !result_put_query(result, db, functions_sql, NULL, error))
		return NULL;
	put_advice(result);
	return loaded_put(result, db, error) ? g_steal_pointer(&result) : NULL;
}

static void
print_entries(Printer *out, const json_t *entries, const char *name,
	      const char *shape)
{
	json_t *entry;
	gsize i;

	json_array_foreach(entries, i, entry) {
		print_field(out, STYLE_HEADING, entry, name);
		print_format(out, STYLE_PLAIN, "\n    ");
		print_field(out, STYLE_PLAIN, entry, "description");
		print_format(out, STYLE_FAINT, "\n    %s\n\n",
			     json_get_text(entry, shape));
	}
}

static void
print_examples(Printer *out, const json_t *examples)
{
	json_t *example;
	gsize i;

	json_array_foreach(examples, i, example)
		print_format(out, STYLE_PLAIN, "\n%s;\n",
			     json_string_value(example));
}

static void
ontology_print(Printer *out, G_GNUC_UNUSED const json_t *args,
	       const json_t *result)
{
	static const char *const vertex[] = { "label", "count", "properties",
					      NULL };
	static const char *const edge[] = { "type", "count", "connects", NULL };
	const json_t *graph = json_object_get(result, "graph");
	const json_t *examples = json_object_get(result, "examples");

	/* Alone, so that it can be piped to a renderer. */
	if (json_get_text(result, "diagram")) {
		print_field(out, STYLE_PLAIN, result, "diagram");
		return;
	}
	print_entries(out, json_object_get(result, "tables"), "table",
		      "columns");
	/* A plain SQL database has only tables. */
	if (json_array_size(json_object_get(graph, "vertices")) == 0)
		return;
	print_entries(out, json_object_get(result, "functions"), "function",
		      "returns");
	print_objects(out, json_object_get(graph, "vertices"), vertex);
	print_format(out, STYLE_PLAIN, "Keys: %s\n\n",
		     json_get_text(graph, "keys"));
	print_objects(out, json_object_get(graph, "edges"), edge);
	print_examples(out, json_object_get(examples, "sql"));
	print_examples(out, json_object_get(examples, "cypher"));
	print_examples(out, json_object_get(examples, "graph"));
	print_format(out, STYLE_HEADING, "\nLoaded\n");
	print_outline(out, json_object_get(result, "loaded"));
}

static const ToolParam ontology_params[] = {
	{ .name = "diagram",
	  .type = PARAM_BOOL,
	  .help = "Give a Mermaid diagram of the tables." },
	{ 0 }
};

const Tool get_ontology_tool = {
	.name = "get_ontology",
	.summary = "Describe the tables, the graph and what is loaded.",
	.description = "It has example SQL and Cypher: call it before query.",
	.example = "annals get-ontology --diagram",
	.params = ontology_params,
	.scope = TOOL_FOR_ANY_DATABASE,
	.result =
		"graph:" GRAPH_FIELDS
		" "
		"tables:[{table:str description:str? columns:str comments:{*:str?}}] diagram?:str "
		"functions:[{function:str returns:str description:str?}] tables_note:str "
		"examples:{cypher:[str] graph:[str] sql:[str]} "
		"search_modes:{fulltext:str semantic:str hybrid:str} "
		"loaded:" LOADED_FIELDS,
	.lists =
		(const ToolList[]){
			{ "loaded.code.branches", BRANCHES_PER_PAGE }, { 0 } },
	.run = ontology_run,
	.print = ontology_print,
};
