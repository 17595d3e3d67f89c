/*
 * query/sql/statement.c - putting compiled Cypher in the place of its calls
 *
 *	cypher('annals', $$ ... $$) AS g (a agtype, b int)
 *
 * becomes
 *
 *	(SELECT ..., CAST(... AS int) FROM ...) AS "g" ("a", "b")
 */
#include "query/sql/statement.h"

#include "common/error.h"
#include "query/cypher/cypher.h"
#include "query/sql/tokens.h"

#define MAX_CALLS 20

/* What a walk over the parse tree finds. It borrows from the tree. */
typedef struct {
	GPtrArray *calls; /* each is a RangeFunction */
	GHashTable
		*as_text; /* the names of the columns that are cast to text */
	gboolean has_parameter;
} Findings;

static const json_t *
first_of(const json_t *node, const char *list)
{
	return json_array_get(json_object_get(node, list), 0);
}

/* The FuncCall of a RangeFunction. */
static const json_t *
call_of(const json_t *range)
{
	const json_t *pair =
		json_object_get(first_of(range, "functions"), "List");

	return json_object_get(first_of(pair, "items"), "FuncCall");
}

static gint64
location_of(const json_t *node)
{
	return json_get_int(node, "location");
}

/* The name of the type of a cast or a column; "" for an array. */
static const char *
type_name_of(const json_t *node)
{
	const json_t *type = json_object_get(node, "typeName");

	return json_object_get(type, "arrayBounds") ?
		       "" :
		       sql_last_name(json_object_get(type, "names"));
}

static void
note_cast(Findings *found, const json_t *cast)
{
	static const char *const texts[] = { "text", "varchar", NULL };
	const json_t *column =
		json_object_get(json_object_get(cast, "arg"), "ColumnRef");
	const char *name = sql_last_name(json_object_get(column, "fields"));

	if (name && g_strv_contains(texts, type_name_of(cast)))
		g_hash_table_add(found->as_text, (gpointer)name);
}

static void
find_calls(Findings *found, json_t *node)
{
	const char *key;
	json_t *value;
	gsize i;

	json_array_foreach(node, i, value)
		find_calls(found, value);
	json_object_foreach(node, key, value) {
		if (g_str_equal(key, "RangeFunction") &&
		    sql_is_cypher(json_object_get(call_of(value), "funcname")))
			g_ptr_array_add(found->calls, value);
		else if (g_str_equal(key, "TypeCast"))
			note_cast(found, value);
		found->has_parameter |= g_str_equal(key, "ParamRef");
		find_calls(found, value);
	}
}

static int
earlier_first(gconstpointer a, gconstpointer b)
{
	return (int)(location_of(call_of(*(json_t *const *)a)) -
		     location_of(call_of(*(json_t *const *)b)));
}

/* NULL unless that argument is a string constant. */
static const char *
literal_arg(const json_t *call, gsize i)
{
	const json_t *arg = json_array_get(json_object_get(call, "args"), i);
	const json_t *string =
		json_object_get(json_object_get(arg, "A_Const"), "sval");
	const char *text = json_get_text(string, "sval");

	return string && !text ? "" : text;
}

static gboolean
check_call(const json_t *range, GError **error)
{
	const json_t *call = call_of(range);
	const char *graph = literal_arg(call, 0);

	if (json_array_size(json_object_get(call, "args")) > 2)
		return fail(error, ANNALS_ERROR_INVALID,
			    "parameters of cypher() are not supported\n"
			    "hint: Write the values into the query.");
	if (!graph || !literal_arg(call, 1))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"cypher() takes two string constants: computed query text is not allowed" CYPHER_USAGE);
	if (!g_str_equal(graph, "annals") &&
	    !g_str_equal(graph, "pghacker_graph"))
		return fail(error, ANNALS_ERROR_NOT_FOUND,
			    "there is no graph \"%.100s\"\n"
			    "hint: The graph is 'annals'.",
			    graph);
	if (json_get_bool(range, "is_rowsfrom") ||
	    json_get_bool(range, "ordinality") ||
	    !json_object_get(range, "coldeflist"))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"cypher() needs a list of columns with their types, and takes neither ROWS FROM nor WITH ORDINALITY" CYPHER_USAGE);
	return TRUE;
}

static void
column_clear(gpointer column)
{
	g_free((char *)((CypherColumn *)column)->sql_type);
}

/* Moves *end to the comma or bracket that follows the definition. */
static CypherColumn
read_column(const Findings *found, const char *sql, const json_t *definition,
	    const char **end)
{
	const char *type = type_name_of(definition);
	const char *start =
		sql + location_of(json_object_get(definition, "typeName"));
	CypherColumn column = { .name = json_get_text(definition, "colname") };

	*end = sql_end_of_item(start);

	/* In AGE, a cast to text takes the quotes off a string. */
	if (g_str_equal(type, "agtype")) {
		column.form =
			g_hash_table_contains(found->as_text, column.name) ?
				COLUMN_PLAIN :
				COLUMN_AGTYPE;
		return column;
	}
	column.form =
		g_str_has_prefix(type, "json") ? COLUMN_JSON : COLUMN_PLAIN;
	column.sql_type = g_strndup(start, *end - start);
	return column;
}

static void
append_name(GString *out, const char *before, const char *name)
{
	g_autoptr(GString) quoted = g_string_new(name);

	g_string_replace(quoted, "\"", "\"\"", 0);
	g_string_append_printf(out, "%s\"%s\"", before, quoted->str);
}

/* Returns where the call's list of columns ends in "sql". */
static const char *
append_call(GString *out, GPtrArray *parameters, const CypherGraph *graph,
	    const Findings *found, const char *sql, const json_t *range,
	    char **note, GError **error)
{
	g_autoptr(GArray) columns =
		g_array_new(FALSE, FALSE, sizeof(CypherColumn));
	const char *alias =
		json_get_text(json_object_get(range, "alias"), "aliasname");
	const char *end = NULL;
	json_t *entry;
	gsize i;

	g_array_set_clear_func(columns, column_clear);
	json_array_foreach(json_object_get(range, "coldeflist"), i, entry) {
		CypherColumn column = read_column(
			found, sql, json_object_get(entry, "ColumnDef"), &end);

		g_array_append_val(columns, column);
	}

	g_autofree char *select =
		cypher_compile(graph, literal_arg(call_of(range), 1), columns,
			       parameters, note, error);
	if (!select)
		return NULL;
	g_string_append_printf(out, "(%s)", select);
	append_name(out, " AS ", alias ? alias : "cypher");
	for (i = 0; i < columns->len; i++)
		append_name(out, i ? ", " : " (",
			    g_array_index(columns, CypherColumn, i).name);
	return end;
}

static gboolean
check_calls(const Findings *found, GError **error)
{
	if (found->calls->len > MAX_CALLS)
		return fail(
			error, ANNALS_ERROR_LIMIT,
			"the statement calls cypher() more often than the limit of %d",
			MAX_CALLS);
	if (found->has_parameter)
		return fail(error, ANNALS_ERROR_INVALID,
			    "parameters such as $1 are not supported\n"
			    "hint: Write the values into the query.");
	for (guint i = 0; i < found->calls->len; i++)
		if (!check_call(found->calls->pdata[i], error))
			return FALSE;
	return TRUE;
}

static gboolean
replace_calls(Statement *statement, ToolCall *call, const Findings *found,
	      GError **error)
{
	const CypherGraph *graph = cypher_graph_get(call->db, error);
	g_autofree char *note = NULL;
	g_autoptr(GString) out = g_string_new(NULL);
	const char *sql = statement->sql, *rest = sql;

	if (!graph)
		return FALSE;
	g_ptr_array_sort(found->calls, earlier_first);
	for (guint i = 0; i < found->calls->len; i++) {
		const json_t *range = found->calls->pdata[i];
		const char *start = sql + location_of(call_of(range));

		if (start < rest)
			return fail(error, ANNALS_ERROR_INVALID,
				    "cypher() cannot stand inside another");
		g_string_append_len(out, rest, start - rest);
		rest = append_call(out, statement->parameters, graph, found,
				   sql, range, &note, error);
		if (!rest)
			return FALSE;
	}
	g_string_append(out, rest);
	if (note)
		tool_note(call, "%s", note);
	g_free(statement->sql);
	statement->sql = g_string_free(g_steal_pointer(&out), FALSE);
	return TRUE;
}

static gboolean
prepare(Statement *statement, ToolCall *call, SqlWanted wanted, GError **error)
{
	g_autoptr(json_t) tree = sql_parse(statement->sql, error);
	g_autoptr(GPtrArray) calls = g_ptr_array_new();
	g_autoptr(GHashTable) as_text =
		g_hash_table_new(g_str_hash, g_str_equal);
	Findings found = { .calls = calls, .as_text = as_text };

	if (!tree)
		return FALSE;
	find_calls(&found, tree);
	if (calls->len == 0)
		return sql_check(tree, wanted, error);
	if (project_kind(call->project) == PROJECT_SQL)
		return fail(
			error, ANNALS_ERROR_INVALID,
			"cypher() is not available: this project is a plain SQL database");
	if (!check_calls(&found, error) ||
	    !replace_calls(statement, call, &found, error))
		return FALSE;

	g_autoptr(json_t) compiled = sql_parse(statement->sql, error);
	return compiled && sql_check(compiled, wanted, error);
}

Statement *
statement_prepare(ToolCall *call, const char *sql, SqlWanted wanted,
		  GError **error)
{
	g_autoptr(Statement) statement = g_new(Statement, 1);

	statement->given = sql;
	statement->sql = g_strdup(sql);
	statement->parameters = g_ptr_array_new_with_free_func(g_free);
	if (prepare(statement, call, wanted, error))
		return g_steal_pointer(&statement);
	json_put_bool(call->audit, "refused", TRUE);
	return NULL;
}

void
statement_free(Statement *statement)
{
	g_free(statement->sql);
	g_ptr_array_unref(statement->parameters);
	g_free(statement);
}
