/*
 * query/sql/guard.c - a walk over PostgreSQL's own parse tree
 *
 * It visits every value and goes by field names rather than by clauses or node
 * types: a call can sit almost anywhere, and a field of fixed type, such as
 * either side of a UNION, has no node name around it.
 */
#include "query/sql/guard.h"

#include <pg_query.h>
#include <pthread.h>

#include "common/error.h"
#include "query/sql/names.h"

/* libpg_query has no depth check, and 64 KiB of "1+1+..." takes over 4 MiB. */
#define PARSER_STACK_SIZE (32 << 20)

/* It lexes a run of these in quadratic time. */
#define OPERATOR_CHARS "~!@#^&|`?+-*/%<>="
#define MAX_OPERATOR_RUN 1000

#define ONLY_READS                                                             \
	"\nhint: Give one SELECT, WITH, VALUES, TABLE or SHOW, or EXPLAIN of a query."

typedef struct {
	const char *sql;
	GError **error;
	json_t *tree;
} Parse;

/* NULL unless the node is a name: it may be a star or a subscript. */
static const char *
name_of(const json_t *node)
{
	return json_get_text(json_object_get(node, "String"), "sval");
}

const char *
sql_last_name(const json_t *names)
{
	return name_of(json_array_get(names, json_array_size(names) - 1));
}

/* "CreateTableAsStmt" is called CREATE TABLE AS. */
static gboolean
refuse_statement(const char *node, GError **error)
{
	g_autoptr(GString) words = g_string_new(NULL);

	if (g_str_equal(node, "VariableSetStmt"))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"SET and RESET are not allowed: the session is read-only\n"
			"hint: Read a setting with SHOW or current_setting().");
	for (const char *at = node; !g_str_equal(at, "Stmt"); at++) {
		if (at > node && g_ascii_isupper(*at))
			g_string_append_c(words, ' ');
		g_string_append_c(words, g_ascii_toupper(*at));
	}
	if (g_str_equal(words->str, "VACUUM"))
		g_string_append(words, " and ANALYZE");
	return fail(
		error, ANNALS_ERROR_INVALID,
		"%s statements are not allowed: the database is read-only" ONLY_READS,
		words->str);
}

gboolean
sql_is_cypher(const json_t *names)
{
	return g_strcmp0(sql_last_name(names), "cypher") == 0;
}

static gboolean
check_field(const char *key, const json_t *value, GError **error)
{
	if (g_str_has_suffix(key, "Stmt") && !g_str_equal(key, "SelectStmt"))
		return refuse_statement(key, error);
	if (g_str_equal(key, "intoClause"))
		return fail(error, ANNALS_ERROR_INVALID,
			    "SELECT INTO is not allowed: it creates a table\n"
			    "hint: Leave out INTO, or name the rows in WITH.");
	if (g_str_equal(key, "lockingClause"))
		return fail(
			error, ANNALS_ERROR_INVALID,
			"FOR UPDATE and FOR SHARE are not allowed: they lock rows\n"
			"hint: Leave out the clause.");
	if (g_str_equal(key, "relname"))
		return sql_check_relation(json_string_value(value), error);
	if (g_str_equal(key, "funcname") && sql_is_cypher(value))
		return fail(error, ANNALS_ERROR_INVALID,
			    "cypher() is allowed only in FROM" CYPHER_USAGE);
	if (g_str_equal(key, "funcname"))
		return sql_check_function(sql_last_name(value), error);

	/* alias.f, (x).f and (a)[1].f are all ways to call f. */
	if (g_str_equal(key, "fields") && json_array_size(value) > 1)
		return sql_check_function(sql_last_name(value), error);
	if (g_str_equal(key, "indirection"))
		for (gsize i = 0; i < json_array_size(value); i++)
			if (!sql_check_function(
				    name_of(json_array_get(value, i)), error))
				return FALSE;
	return TRUE;
}

static gboolean
walk(json_t *node, GError **error)
{
	const char *key;
	json_t *value;
	gsize i;

	json_array_foreach(node, i, value)
		if (!walk(value, error))
			return FALSE;
	json_object_foreach(node, key, value)
		if (!check_field(key, value, error) || !walk(value, error))
			return FALSE;
	return TRUE;
}

gboolean
sql_check(const json_t *tree, SqlWanted wanted, GError **error)
{
	const json_t *statements = json_object_get(tree, "stmts");
	json_t *top = json_object_get(json_array_get(statements, 0), "stmt");
	json_t *explain = json_object_get(top, "ExplainStmt");
	json_t *show = json_object_get(top, "VariableShowStmt");

	if (!top)
		return fail(error, ANNALS_ERROR_INVALID,
			    "the SQL holds no statement" ONLY_READS);
	if (json_array_size(statements) > 1)
		return fail(error, ANNALS_ERROR_INVALID,
			    "more than one statement is not allowed\n"
			    "hint: Make one call for each.");
	if ((explain || show) && wanted == SQL_QUERY_ALONE)
		return fail(error, ANNALS_ERROR_INVALID,
			    "only a query has a plan\n"
			    "hint: Give the SELECT itself, without EXPLAIN.");
	return show || walk(explain ? explain : top, error);
}

static json_t *
read_tree(const char *text, GError **error)
{
	json_error_t why;
	json_t *tree = json_loads(text, JSON_REJECT_DUPLICATES, &why);

	if (tree)
		return tree;
	if (json_error_code(&why) == json_error_stack_overflow)
		return fail_null(
			error, ANNALS_ERROR_LIMIT,
			"the statement nests deeper than the limit, about 1,000 operators\n"
			"hint: Put long lists in IN, ARRAY or VALUES.");
	return fail_null(error, ANNALS_ERROR_INVALID,
			 "could not check the statement: %s", why.text);
}

static void *
run_parser(void *data)
{
	Parse *parse = data;
	PgQueryParseResult parsed = pg_query_parse(parse->sql);

	if (parsed.error)
		g_set_error(
			parse->error, ANNALS_ERROR, ANNALS_ERROR_INVALID,
			"could not parse the SQL at character %d: %.1000s\n"
			"hint: It must be in the syntax of PostgreSQL " PG_MAJORVERSION
			", whatever the server's version.",
			parsed.error->cursorpos, parsed.error->message);
	else
		parse->tree = read_tree(parsed.parse_tree, parse->error);
	pg_query_free_parse_result(parsed);
	return NULL;
}

static gboolean
check_text(const char *sql, GError **error)
{
	if (!g_utf8_validate(sql, -1, NULL))
		return fail(error, ANNALS_ERROR_INVALID,
			    "the SQL is not valid UTF-8");
	while (*sql) {
		gsize run = strspn(sql, OPERATOR_CHARS);

		if (run > MAX_OPERATOR_RUN)
			return fail(
				error, ANNALS_ERROR_LIMIT,
				"the SQL has more operator characters in a row than the limit of %d",
				MAX_OPERATOR_RUN);
		sql += MAX(run, 1);
	}
	return TRUE;
}

json_t *
sql_parse(const char *sql, GError **error)
{
	Parse parse = { .sql = sql, .error = error };
	pthread_attr_t attributes;
	pthread_t thread;

	if (!check_text(sql, error))
		return NULL;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, PARSER_STACK_SIZE);
	int failure = pthread_create(&thread, &attributes, run_parser, &parse);
	pthread_attr_destroy(&attributes);
	if (failure)
		return fail_null(error, ANNALS_ERROR_SYSTEM,
				 "could not start the SQL parser: %s",
				 g_strerror(failure));
	pthread_join(thread, NULL);
	return parse.tree;
}
