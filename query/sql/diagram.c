/*
 * query/sql/diagram.c - Mermaid's erDiagram
 *
 * Views and the mail tables have no foreign keys, so the lines come from the
 * comments.
 */
#include "query/sql/diagram.h"

static void
draw_box(GString *out, const char *name, const json_t *columns)
{
	json_t *column;
	gsize i;

	g_string_append_printf(out, "    %s {\n", name);
	json_array_foreach(columns, i, column) {
		/* To Mermaid, a type is one word. */
		g_autofree char *type = g_strdelimit(
			g_strdup(json_get_text(column, "type")), " ,", '_');

		g_string_append_printf(out, "        %s %s\n", type,
				       json_get_text(column, "name"));
	}
	g_string_append(out, "    }\n");
}

static void
draw_lines(GString *out, const json_t *relations, const char *name,
	   const json_t *columns)
{
	g_autoptr(GRegex) reference =
		g_regex_new(": (\\w+)\\.\\w+", 0, 0, NULL);
	json_t *column;
	gsize i;

	json_array_foreach(columns, i, column) {
		const char *comment = json_get_text(column, "description");
		g_autoptr(GMatchInfo) match = NULL;

		if (!comment || !g_regex_match(reference, comment, 0, &match))
			continue;

		g_autofree char *target = g_match_info_fetch(match, 1);
		if (json_object_get(relations, target))
			g_string_append_printf(out, "    %s ||--o{ %s : %s\n",
					       target, name,
					       json_get_text(column, "name"));
	}
}

char *
diagram_draw(json_t *relations)
{
	GString *out = g_string_new("erDiagram\n");
	const char *name;
	json_t *columns;

	json_object_foreach(relations, name, columns)
		draw_box(out, name, columns);
	json_object_foreach(relations, name, columns)
		draw_lines(out, relations, name, columns);
	return g_string_free(out, FALSE);
}
