/*
 * query/sql/hints.c - the usual mistakes with lines and with Cypher
 */
#include "query/sql/hints.h"

#include <glib.h>

#define UNDEFINED_COLUMN "42703"
#define UNDEFINED_OPERATOR "42883"
#define INVALID_TEXT "22P02"

#define NO_RANGES                                                              \
	"describe_table lists the columns. There is no hi or alive: for one revision, use code_files_at(rev) or code_lines_at(rev, path_prefix)."
#define PLAIN_TYPES                                                            \
	"To use a column of cypher() in SQL, declare it as text, int or jsonb rather than agtype."

/* The first whose word is in the statement applies. */
static const struct {
	const char *sqlstate, *word, *hint;
} hints[] = {
	{ SQLSTATE_TIMEOUT, "patch_texts",
	  "Join patch_texts to patches and choose some of those, as with p.paths @> '{PATH}'. To find text in any patch, use search_patches." },
	{ SQLSTATE_TIMEOUT, "code_line_instances",
	  "Give code_line_instances a path, or lineage = ANY (ARRAY(...)). To find text in any file, use search with history." },
	{ SQLSTATE_TIMEOUT, "code_lines_at",
	  "Give code_lines_at a longer path_prefix. To find text in any file, use search." },
	{ SQLSTATE_TIMEOUT, "cypher",
	  "Start the Cypher from few vertices, and give a path of variable length its edge types and an upper bound." },
	{ SQLSTATE_TIMEOUT, "",
	  "Narrow it; explain_query shows where the time goes." },
	{ UNDEFINED_COLUMN, "code_file_versions", NO_RANGES },
	{ UNDEFINED_COLUMN, "code_line_instances", NO_RANGES },
	{ UNDEFINED_OPERATOR, "agtype", PLAIN_TYPES },
	{ INVALID_TEXT, "agtype", PLAIN_TYPES },
};

const char *
sql_hint(const char *sqlstate, const char *sql)
{
	g_autofree char *lower = g_ascii_strdown(sql, -1);

	for (gsize i = 0; i < G_N_ELEMENTS(hints); i++)
		if (g_strcmp0(sqlstate, hints[i].sqlstate) == 0 &&
		    strstr(lower, hints[i].word))
			return hints[i].hint;
	return NULL;
}
