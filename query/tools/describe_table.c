/*
 * query/tools/describe_table.c - the describe_table tool
 */
#include <math.h>

#include "common/error.h"
#include "common/project/reader.h"
#include "common/text/nearest.h"
#include "query/sql/catalog.h"
#include "query/sql/table.h"

enum {
	OID,
	NAME,
	QUALIFIED,
	IS_SUGGESTED
};

/*
 * What the reader may read, in the order in which a bare name finds it. $1 is
 * whether the database is a corpus; if not, every schema counts.
 */
static const char relations_sql[] =
	"SELECT c.oid::int8, relname::text, format('%I.%I', nspname, relname),"
	"       nspname = 'annals' OR NOT $1 AND " SQL_IS_USER_SCHEMA
	"  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,"
	"       array_position(CASE WHEN $1 THEN '{annals,annals_store,pg_catalog}'"
	"                           ELSE current_schemas(true) END, nspname) rank"
	" WHERE (rank IS NOT NULL OR NOT $1 AND " SQL_IS_USER_SCHEMA
	")"
	"   AND " SQL_IS_READABLE " ORDER BY rank, relname, nspname";

static const char relation_sql[] =
	"SELECT json_build_object("
	"  'table', relname, 'schema', relnamespace::regnamespace,"
	"  'kind', CASE relkind WHEN 'v' THEN 'view' ELSE 'table' END,"
	"  'description', obj_description(c.oid, 'pg_class'),"
	"  'keys', ARRAY("
	"    SELECT json_build_object('name', conname,"
	"                             'definition', pg_get_constraintdef(oid))"
	"      FROM pg_constraint"
	"     WHERE conrelid = c.oid AND contype IN ('p', 'u', 'f')"
	"     ORDER BY contype <> 'p', conname),"
	"  'indexes', ARRAY("
	"    SELECT json_build_object('name', i.relname, 'unique', indisunique,"
	"             'definition', substring(pg_get_indexdef(i.oid) FROM ' USING (.*)'))"
	"      FROM pg_index JOIN pg_class i ON i.oid = indexrelid"
	"     WHERE indrelid = c.oid ORDER BY NOT indisprimary, i.relname))::text"
	"  FROM pg_class c WHERE oid = $1::oid";

/* Returns the row, or -1. */
static int
find_relation(const PGresult *relations, const char *given, GError **error)
{
	g_autoptr(GString) name = g_string_new(given);

	g_string_replace(name, "\"", "", 0);

	Nearest nearest = { .wanted = g_strstrip(name->str) };
	for (int row = 0; row < PQntuples(relations); row++) {
		const char *bare = db_get_text(relations, row, NAME);
		g_autoptr(GString) qualified =
			g_string_new(db_get_text(relations, row, QUALIFIED));

		g_string_replace(qualified, "\"", "", 0);
		if (g_ascii_strcasecmp(name->str, bare) == 0 ||
		    g_ascii_strcasecmp(name->str, qualified->str) == 0)
			return row;
		if (db_get_bool(relations, row, IS_SUGGESTED))
			nearest_offer(&nearest, bare);
	}

	g_autofree char *suggestion =
		nearest.best ? g_strdup_printf("The nearest one is \"%s\"; ",
					       nearest.best) :
			       g_strdup("");
	g_set_error(error, ANNALS_ERROR, ANNALS_ERROR_NOT_FOUND,
		    "there is no table or view \"%.128s\" to read\n"
		    "hint: %sget_ontology lists them all.",
		    given, suggestion);
	return -1;
}

/* The planner has an estimate for a view too. The server quoted the name. */
static gboolean
put_estimate(json_t *result, Db *db, const char *qualified, GError **error)
{
	g_autofree char *sql = g_strconcat("EXPLAIN (FORMAT JSON) SELECT FROM ",
					   qualified, NULL);
	g_autoptr(json_t) plans = catalog_json(db, sql, NULL, error);
	json_t *plan = json_object_get(json_array_get(plans, 0), "Plan");

	json_put_int(
		result, "estimated_rows",
		llround(json_number_value(json_object_get(plan, "Plan Rows"))));
	return plans != NULL;
}

static json_t *
describe_run(ToolCall *call, GError **error)
{
	Db *db = call->db;
	gboolean is_corpus = project_kind(call->project) == PROJECT_CORPUS;
	g_autoptr(PGresult) relations = db_query(
		db, relations_sql, DB_PARAMS(db_bool(is_corpus)), error);
	int row = relations ?
			  find_relation(relations, tool_arg_text(call, "table"),
					error) :
			  -1;
	if (row < 0)
		return NULL;

	gint64 oid = db_get_int(relations, row, OID);
	g_autoptr(json_t) result =
		catalog_json(db, relation_sql, DB_PARAMS(db_int(oid)), error);
	json_t *columns = result ? catalog_columns(db, oid, error) : NULL;
	if (!columns)
		return NULL;
	json_put(result, "columns", columns);
	if (!put_estimate(result, db, db_get_text(relations, row, QUALIFIED),
			  error))
		return NULL;
	return g_steal_pointer(&result);
}

static void
print_definitions(Printer *out, const char *title, const json_t *items)
{
	json_t *item;
	gsize i;

	if (json_array_size(items) > 0)
		print_format(out, STYLE_HEADING, "\n%s\n", title);
	json_array_foreach(items, i, item)
		print_format(out, STYLE_PLAIN, "  %s: %s%s\n",
			     json_get_text(item, "name"),
			     json_get_bool(item, "unique") ? "unique " : "",
			     json_get_text(item, "definition"));
}

static void
describe_print(Printer *out, G_GNUC_UNUSED const json_t *args,
	       const json_t *result)
{
	static const char *const keys[] = { "name", "type", "nullable",
					    "description", NULL };

	print_format(out, STYLE_HEADING, "%s.%s",
		     json_get_text(result, "schema"),
		     json_get_text(result, "table"));
	print_format(out, STYLE_FAINT,
		     " (%s, about %" G_GINT64_FORMAT " rows)\n",
		     json_get_text(result, "kind"),
		     json_get_int(result, "estimated_rows"));
	print_field(out, STYLE_PLAIN, result, "description");
	print_format(out, STYLE_PLAIN, "\n\n");
	print_objects(out, json_object_get(result, "columns"), keys);
	print_definitions(out, "Keys", json_object_get(result, "keys"));
	print_definitions(out, "Indexes", json_object_get(result, "indexes"));
}

static const ToolParam describe_params[] = {
	{ .name = "table",
	  .type = PARAM_TEXT,
	  .required = TRUE,
	  .positional = TRUE,
	  .help = "A table or view, such as messages." },
	{ 0 }
};

const Tool describe_table_tool = {
	.name = "describe_table",
	.summary = "Show a table's columns, keys, indexes and a row estimate.",
	.description = "Use it before writing SQL for query.",
	.example = "annals describe-table messages",
	.params = describe_params,
	.scope = TOOL_FOR_ANY_DATABASE,
	.result =
		"table:str schema:str kind:str description:str? estimated_rows:int "
		"columns:[{name:str type:str nullable:bool default:str? description:str?}] "
		"keys:[{name:str definition:str}] "
		"indexes:[{name:str unique:bool definition:str}]",
	.run = describe_run,
	.print = describe_print,
};
