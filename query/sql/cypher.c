/*
 * query/sql/cypher.c - a Cypher path, as steps over the graph views
 */
#include "query/sql/cypher.h"

#include <glib.h>

#define TYPICAL_WALK "(a:Author)-[:AUTHORED]->(m:Message)-[:IN_THREAD]->(t)"

/* Enough for any path that a person would write. */
#define MAX_READ 2000

#define NAME "[a-zA-Z_][a-zA-Z0-9_]{0,62}+"
#define VERTEX                                                                 \
	"\\(\\s*+(?<alias>" NAME ")?\\s*+(?::\\s*+(?<label>" NAME              \
	"))?"                                                                  \
	"\\s*+(?<properties>\\{[^}]*+\\})?\\s*+\\)"
#define EDGE                                                                   \
	"\\s*+(?<in><)?-(?:\\[\\s*+\\w*+\\s*+(?::\\s*+(?<type>" NAME           \
	"))?[^]]*+\\])?-(?<out>>)?\\s*+"

static const char first_pattern[] = "(?<!\\w)" VERTEX "|(?i:match)\\K" VERTEX;
static const char step_pattern[] = EDGE VERTEX;
static const char property_pattern[] =
	"(" NAME ")\\s*+:\\s*+(?|'([^']*+)'|\"([^'\"]*+)\"|([\\w.-]++))";

typedef struct {
	GString *columns, *from, *where;
	char *alias; /* of the last vertex */
	int vertices;
} Walk;

static GRegex *
compile(const char *pattern)
{
	return g_regex_new(pattern, G_REGEX_DUPNAMES, 0, NULL);
}

/* NULL if the group took no part. */
static char *
group(const GMatchInfo *match, const char *name)
{
	g_autofree char *text = g_match_info_fetch_named(match, name);

	return text && *text ? g_steal_pointer(&text) : NULL;
}

static void
add_condition(Walk *walk, const char *field, const char *value)
{
	g_string_append_printf(walk->where, "\n%s %s.%s = '%s'",
			       walk->where->len ? "   AND" : " WHERE",
			       walk->alias, field, value);
}

static void
add_properties(Walk *walk, const char *properties)
{
	g_autoptr(GRegex) regex = compile(property_pattern);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(regex, properties, 0, &match);
	     g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 1);
		g_autofree char *value = g_match_info_fetch(match, 2);
		g_autofree char *field =
			g_str_equal(name, "key") ?
				g_strdup(name) :
				g_strdup_printf("properties->>'%s'", name);

		add_condition(walk, field, value);
	}
}

static void
add_source(Walk *walk, const GMatchInfo *match)
{
	g_autofree char *type = group(match, "type");
	g_autofree char *in = group(match, "in");
	g_autofree char *out = group(match, "out");

	if (walk->vertices == 0) {
		g_string_append(walk->from, "\n  FROM graph_vertices");
		return;
	}
	g_string_append_printf(walk->from, ",\n       graph_step(%s.key, ",
			       walk->alias);
	g_string_append_printf(walk->from, type ? "'%s'" : "%s",
			       type ? type : "NULL");
	if (!out)
		g_string_append(walk->from, in ? ", 'in'" : ", 'both'");
	g_string_append_c(walk->from, ')');
}

static void
add_vertex(Walk *walk, const GMatchInfo *match)
{
	char *alias = group(match, "alias");
	g_autofree char *label = group(match, "label");
	g_autofree char *properties = group(match, "properties");

	add_source(walk, match);
	walk->vertices++;
	g_free(walk->alias);
	walk->alias = alias ? alias : g_strdup_printf("v%d", walk->vertices);
	g_string_append_printf(walk->from, " %s", walk->alias);
	g_string_append_printf(walk->columns, "%s %s.properties",
			       walk->vertices > 1 ? "," : "SELECT",
			       walk->alias);
	if (label)
		add_condition(walk, "label", label);
	if (properties)
		add_properties(walk, properties);
}

/* Moves *position past the vertex that it adds, if it finds one. */
static gboolean
add_next(Walk *walk, const char *text, int *position)
{
	gboolean first = walk->vertices == 0;
	g_autoptr(GRegex) regex = compile(first ? first_pattern : step_pattern);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match_full(regex, text, -1, *position,
				first ? 0 : G_REGEX_MATCH_ANCHORED, &match,
				NULL))
		return FALSE;
	add_vertex(walk, match);
	return g_match_info_fetch_pos(match, 0, NULL, position);
}

char *
cypher_as_sql(const char *cypher)
{
	g_autofree char *text = g_utf8_make_valid(
		cypher ? cypher : "",
		cypher ? (gssize)strnlen(cypher, MAX_READ) : 0);
	g_autoptr(GString) columns = g_string_new(NULL);
	g_autoptr(GString) from = g_string_new(NULL);
	g_autoptr(GString) where = g_string_new(NULL);
	Walk walk = { .columns = columns, .from = from, .where = where };
	int position = 0;

	while (add_next(&walk, text, &position))
		continue;
	g_free(walk.alias);
	if (walk.vertices == 0)
		return cypher_as_sql(TYPICAL_WALK);
	return g_strconcat(columns->str, from->str, where->str, NULL);
}
