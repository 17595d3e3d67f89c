#include "query/symbols/hunk.h"

#include "query/symbols/outline.h"

/* A loop by a macro looks like a function, but is indented. */
static char *
function_in(const GString *text, Language language, guint32 line)
{
	g_auto(Outline) outline = { 0 };

	outline_init(&outline, span_of_string(text), language);

	const Definition *function = outline_function_of_line(&outline, line);
	if (!function ||
	    (language == LANGUAGE_C && function->text.data > text->str &&
	     function->text.data[-1] != '\n'))
		return NULL;
	return span_dup(function->name);
}

/* diff gives only the first line of a definition, and may cut that short. */
static char *
function_of_heading(Span heading, Language language)
{
	g_autoptr(GString) text =
		g_string_new_len(heading.data, (gssize)heading.size);
	int depth = 0;

	for (gsize i = 0; i < heading.size; i++)
		depth += (heading.data[i] == '(') - (heading.data[i] == ')');
	for (; depth > 0; depth--)
		g_string_append_c(text, ')');
	g_string_append(text, span_ends(heading, "{") ? "\n}\n" : "\n{\n}\n");
	return function_in(text, language, 0);
}

/* Whether a line shows that the function before it is over. */
static gboolean
is_outside(Span line)
{
	return (is_name_byte(span_at(line, 0)) &&
		!span_ends(span_trim_end(line), ":")) ||
	       span_starts_any(line, (const char *const[]){ "}", "/*", NULL });
}

char *
hunk_function(const char *path, const PatchHunk *hunk, guint index)
{
	Language language = language_of(path, span_of(""));
	char other_side = hunk->lines[index].sign == '-' ? '+' : '-';
	g_autoptr(GString) text = g_string_new(NULL);
	gboolean is_under_heading = TRUE;
	guint32 line = 0;

	if (language == LANGUAGE_UNKNOWN)
		return NULL;
	for (guint i = 0; i < hunk->line_count; i++) {
		Span next = hunk->lines[i].text;

		if (hunk->lines[i].sign == other_side)
			continue;
		line += i < index;
		if (i < index || (i == index && !span_starts(next, "}")))
			is_under_heading &= !is_outside(next);
		g_string_append_len(text, next.data, (gssize)next.size);
		g_string_append_c(text, '\n');
	}

	/* The hunk may end within a body. */
	char *name = function_in(g_string_append(text, "}\n"), language, line);
	Span heading = span_trim(hunk->heading);

	if (name || !is_under_heading || heading.size == 0)
		return name;
	return function_of_heading(heading, language);
}
