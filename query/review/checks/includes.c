#include "query/review/checks/includes.h"

/* What stands between the brackets or quotes, without "../"; or nothing. */
static Span
included_path(Span line)
{
	line = span_trim_start(line);
	if (!span_take(&line, "#"))
		return span_of("");
	line = span_trim_start(line);
	if (!span_take(&line, "include"))
		return span_of("");
	line = span_trim_start(line);

	const char *end = span_take(&line, "<")	 ? span_find(line, ">") :
			  span_take(&line, "\"") ? span_find(line, "\"") :
						   NULL;
	Span path = end ? span_between(line.data, end) : span_of("");

	while (span_take(&path, "../") || span_take(&path, "./"))
		;
	return path;
}

static gboolean
may_mean(Span included, Span path)
{
	if (span_ends(path, ".in") && !span_ends(included, ".in"))
		path.size -= strlen(".in");
	if (path.size < included.size)
		return FALSE;

	gsize start = path.size - included.size;

	return (start == 0 || path.data[start - 1] == '/') &&
	       span_compare(span_from(path, start), included) == 0;
}

gboolean
line_includes_library(Span line, const Tree *tree)
{
	Span included = included_path(line);

	for (guint32 i = 0; included.size > 0 && i < tree->count; i++)
		if (may_mean(included, span_of(tree->entries[i].name)))
			return FALSE;
	return included.size > 0;
}

/* An array of Spans. */
static GArray *
included_paths(Span text)
{
	GArray *paths = g_array_new(FALSE, FALSE, sizeof(Span));

	while (text.size > 0) {
		Span path = included_path(span_take_line(&text));

		if (path.size > 0)
			g_array_append_val(paths, path);
	}
	return paths;
}

gboolean
unit_includes(const Unit *unit, const Unit *other)
{
	Span path = span_of(other->path);

	if (!unit->included)
		((Unit *)unit)->included = included_paths(unit->outline->text);
	for (guint i = 0; i < unit->included->len; i++)
		if (may_mean(g_array_index(unit->included, Span, i), path))
			return TRUE;
	return FALSE;
}

typedef struct {
	const Tree *tree;
	GPtrArray *headers; /* of TreeEntry */
	GHashTable *seen;   /* the #includes that were followed */
	gboolean has_library;
} Walk;

static void
follow_includes(Walk *walk, Span text)
{
	g_autoptr(GArray) paths = included_paths(text);

	for (guint n = 0; n < paths->len; n++) {
		Span included = g_array_index(paths, Span, n);
		guint known = walk->headers->len;

		if (!g_hash_table_add(walk->seen, span_dup(included)))
			continue;
		for (guint32 i = 0; i < walk->tree->count; i++) {
			const TreeEntry *entry = &walk->tree->entries[i];

			if (may_mean(included, span_of(entry->name)))
				g_ptr_array_add(walk->headers, (gpointer)entry);
		}
		walk->has_library |= walk->headers->len == known;
	}
}

gboolean
unit_is_apart(const Units *units, const Unit *unit, const Unit *other,
	      gboolean *is_apart, GError **error)
{
	const SourceSearch *search = &units->search;
	g_autoptr(GPtrArray) headers = g_ptr_array_new();
	g_autoptr(GHashTable) seen =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Walk walk = { search->tree, headers, seen, FALSE };
	gboolean reaches = g_str_equal(unit->path, other->path);

	follow_includes(&walk, unit->before->outline->text);
	follow_includes(&walk, unit->outline->text);
	for (guint i = 0; !reaches && i < headers->len; i++) {
		const TreeEntry *entry = headers->pdata[i];
		g_autoptr(Source) header =
			tool_check_time(search->call, error) ?
				source_of_file(search->store, source_id(entry),
					       error) :
				NULL;

		if (!header)
			return FALSE;
		reaches = g_str_equal(entry->name, other->path);
		follow_includes(&walk, header->outline.text);
	}
	*is_apart = walk.has_library && !reaches;
	return TRUE;
}
