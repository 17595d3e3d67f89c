/*
 * The input is a Cypher query with one column. It is either refused with a
 * reason, or becomes SQL that the guard passes and that holds none of the
 * query's own names and strings.
 */
#include "query/cypher/cypher.h"
#include "common/error.h"
#include "query/sql/guard.h"
#include "tests/fuzz/fuzz.h"

#define TEXTS(...) ((char *[]){ __VA_ARGS__, NULL })

/* It has one of each form that the real graph has. */
static const CypherGraph graph = {
	.labels = {
		{ "A", "a:", "va", "id", TEXTS("id", "name", "ok"),
		  TEXTS("integer", "integer", "text", "boolean") },
		{ "B", "b:", "vb", "addr", TEXTS("name", "at"),
		  TEXTS("integer", "integer", "timestamp with time zone") },
		{ "F", "f:", "vf", "path", TEXTS("path"), TEXTS("text", "text") },
	},
	.kinds = {
		{ "X", "vb", "a_id", "addr", 0, 1, TRUE },
		{ "Y", "e1", "from_id", "to_id", 1, 1, TRUE },
		{ "Z", "e2", "from_id", "to_id", 1, 2, TRUE },
		{ "Z", "e3", "from_id", "to_id", 1, 0, FALSE },
	},
	.all_labels = 0x7,
	.all_kinds = 0xF,
};

void
fuzz_target(Span input)
{
	g_autofree char *text =
		g_strndup(input.data ? input.data : "", input.size);
	g_autoptr(GArray) columns =
		g_array_new(FALSE, FALSE, sizeof(CypherColumn));
	g_autoptr(GPtrArray) parameters =
		g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GError) error = NULL;
	g_autofree char *note = NULL;
	CypherColumn column = { "x", .form = input.size % 3 };

	g_array_append_val(columns, column);

	g_autofree char *sql = cypher_compile(&graph, text, columns, parameters,
					      &note, &error);
	if (!sql) {
		g_assert_true(is_storable(span_of(error->message)));
		return;
	}
	for (guint i = 0; i < parameters->len; i++)
		g_assert_true(is_storable(span_of(parameters->pdata[i])));

	/* The compiler never writes this, and the inputs have it in their
	 * names. */
	g_assert_null(strstr(sql, "zq"));

	g_autoptr(json_t) tree = sql_parse(sql, &error);
	if (tree)
		g_assert_true(sql_check(tree, SQL_QUERY_ALONE, NULL));
	else
		g_assert_error(error, ANNALS_ERROR, ANNALS_ERROR_LIMIT);
}
