/*
 * query/tools/search/print.c - a search's result, as grep would print it
 */
#include "query/tools/search/search.h"

#include "query/tools/shared/similar.h"

typedef struct {
	Printer *out;
	const Matcher *matcher; /* to colour the matches with; or NULL */
	const char *path;	/* of the last line printed */
	gint64 line;
	const char *function; /* to name on the next line; or NULL */
} Listing;

static void
print_matched(const Listing *listing, Span text)
{
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(MatchSpan));
	gsize done = 0;

	if (listing->matcher)
		matcher_spans(listing->matcher, text.data, text.size, parts,
			      NULL);
	for (guint i = 0; i < parts->len; i++) {
		const MatchSpan *part = &g_array_index(parts, MatchSpan, i);

		print_bytes(listing->out, STYLE_PLAIN, text.data + done,
			    part->start - done);
		print_bytes(listing->out, STYLE_MATCH, text.data + part->start,
			    part->end - part->start);
		done = part->end;
	}
	print_bytes(listing->out, STYLE_PLAIN, text.data + done,
		    text.size - done);
	print_bytes(listing->out, STYLE_PLAIN, "\n", 1);
}

static void
print_line(Listing *listing, const char *path, gint64 line, char mark,
	   const json_t *text)
{
	print_format(listing->out, STYLE_PATH, "%s", path);
	print_bytes(listing->out, STYLE_FAINT, &mark, 1);
	print_format(listing->out, STYLE_LINE_NUMBER, "%" G_GINT64_FORMAT,
		     line);
	print_bytes(listing->out, STYLE_FAINT, &mark, 1);
	if (listing->function) {
		print_format(listing->out, STYLE_HUNK, "%s", listing->function);
		print_bytes(listing->out, STYLE_FAINT, &mark, 1);
		listing->function = NULL;
	}
	print_matched(listing, json_span(text));
	listing->path = path;
	listing->line = line;
}

/* Context that two matches share is printed once. */
static void
print_hit(Listing *listing, const json_t *hit, const json_t *next,
	  gboolean with_context)
{
	const char *path = json_get_text(hit, "path");
	const json_t *before = json_object_get(hit, "before");
	gint64 line = json_get_int(hit, "line"),
	       first = line - (gint64)json_array_size(before);
	gint64 printed =
		g_strcmp0(path, listing->path) == 0 ? listing->line : -1;
	gint64 stop = g_strcmp0(path, json_get_text(next, "path")) == 0 ?
			      json_get_int(next, "line") :
			      G_MAXINT64;
	size_t i;
	json_t *text;

	if (with_context && listing->path && first > printed + 1)
		print_format(listing->out, STYLE_FAINT, "--\n");
	json_array_foreach(before, i, text)
		if (first + (gint64)i > printed)
			print_line(listing, path, first + (gint64)i, '-', text);
	listing->function = json_get_text(hit, "function");
	print_line(listing, path, line, ':', json_object_get(hit, "text"));
	json_array_foreach(json_object_get(hit, "after"), i, text)
		if (line + 1 + (gint64)i < stop)
			print_line(listing, path, line + 1 + (gint64)i, '-',
				   text);
}

static void
print_story(Listing *listing, const json_t *item)
{
	Printer *out = listing->out;
	const json_t *branches = json_object_get(item, "branches");
	const json_t *releases = json_object_get(item, "releases");
	size_t i;
	json_t *value;

	print_line(listing, json_get_text(item, "path"),
		   json_get_int(item, "line"), ':',
		   json_object_get(item, "text"));
	print_format(out, STYLE_ADDED, "    added    ");
	print_commit_line(out, json_object_get(item, "added"));
	json_array_foreach(json_object_get(item, "removed"), i, value) {
		print_format(out, STYLE_REMOVED, "    removed  ");
		print_commit_line(out, value);
	}
	json_array_foreach(branches, i, value)
		print_format(out, STYLE_PLAIN, "%s%s%s",
			     i == 0 ? "    branches " : "",
			     json_string_value(value),
			     i + 1 < json_array_size(branches) ? " " : "\n");
	if (json_get_int(releases, "count") == 1)
		print_format(out, STYLE_PLAIN, "    release  %s\n",
			     json_get_text(releases, "first"));
	else if (releases)
		print_format(out, STYLE_PLAIN,
			     "    releases %s to %s (%" G_GINT64_FORMAT ")\n",
			     json_get_text(releases, "first"),
			     json_get_text(releases, "last"),
			     json_get_int(releases, "count"));
}

static void
print_counts(Printer *out, const json_t *args, const json_t *result)
{
	size_t i;
	json_t *item;

	json_array_foreach(json_object_get(result, "files"), i, item) {
		print_field(out, STYLE_PATH, item, "path");
		if (json_has_text(args, "output", "counts"))
			print_format(out, STYLE_PLAIN, ":%" G_GINT64_FORMAT,
				     json_get_int(item, "lines"));
		print_format(out, STYLE_PLAIN, "\n");
	}
	json_array_foreach(json_object_get(result, "matches"), i, item) {
		print_format(out, STYLE_PLAIN, "%7" G_GINT64_FORMAT " ",
			     json_get_int(item, "count"));
		print_field(out, STYLE_MATCH, item, "text");
		print_format(out, STYLE_PLAIN, "\n");
	}
}

static void
print_totals(Printer *out, const json_t *result)
{
	gint64 lines = json_get_int(result, "total_lines");
	gint64 files = json_get_int(result, "total_files");

	print_aside(out,
		    "%" G_GINT64_FORMAT " %s, in %" G_GINT64_FORMAT " file%s",
		    lines, lines == 1 ? "line matches" : "lines match", files,
		    files == 1 ? "" : "s");
}

void
search_print(Printer *out, const json_t *args, const json_t *result)
{
	const json_t *lines = json_object_get(result, "lines");
	g_auto(Patterns) patterns = { 0 };
	size_t i;
	json_t *item;

	patterns_read(&patterns, args);
	g_autoptr(Matcher) matcher = printer_has_color(out) ?
					     matcher_new(&patterns.spec, NULL) :
					     NULL;
	Listing listing = { .out = out, .matcher = matcher };

	json_array_foreach(lines, i, item)
		print_hit(&listing, item, json_array_get(lines, i + 1),
			  json_get_int(args, "context") > 0);
	json_array_foreach(json_object_get(result, "history"), i, item)
		print_story(&listing, item);
	print_counts(out, args, result);

	if (json_get_int(result, "total_lines") == 0)
		print_similar(out, "no match", result);
	if (json_get_bool(result, "cut"))
		print_totals(out, result);
	print_next_page(out, result);
}
