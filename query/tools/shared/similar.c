/*
 * query/tools/shared/similar.c - the names that a search without hits may have
 * meant
 *
 * There is no list of the tree's names. A name near the query nearly always
 * keeps some stretch of it whole, so a search for the stretches finds them.
 */
#include "query/tools/shared/similar.h"

#include <math.h>

#include "common/postings/similarity.h"
#include "query/code/scan.h"
#include "query/code/tally.h"

#define MAX_QUERIES 3
#define MAX_SUGGESTIONS 5
#define MIN_NAME_BYTES 4
#define MAX_NAME_BYTES 100
#define MIN_SIMILARITY 0.5

/* A query is cut in two, or into stretches of about this length. */
#define STRETCH_BYTES 6

typedef struct {
	const Matcher *matcher;
	Tally *names;
} NameCounter;

typedef struct {
	const TallyItem *item;
	double similarity;
} Similar;

static gboolean
is_name_like(const char *query)
{
	gsize size = 0;

	while (is_name_byte(query[size]) || query[size] == '-')
		size++;
	return !query[size] && size >= MIN_NAME_BYTES && size <= MAX_NAME_BYTES;
}

/* Widens the parts to whole names, and counts the line once for each name. */
static void
tally_names(const NameCounter *counter, guint worker, Span line, GArray *parts)
{
	for (guint i = 0; i < parts->len; i++) {
		MatchSpan part = g_array_index(parts, MatchSpan, i);

		while (part.start > 0 &&
		       is_name_byte(line.data[part.start - 1]))
			part.start--;
		while (is_name_byte(span_at(line, part.end)))
			part.end++;
		g_array_index(parts, MatchSpan, i) = part;

		Span name = span_between(line.data + part.start,
					 line.data + part.end);
		gboolean is_new = name.size <= MAX_NAME_BYTES;
		for (guint n = i - MIN(i, MAX_NAME_BYTES); is_new && n < i;
		     n++) {
			MatchSpan earlier = g_array_index(parts, MatchSpan, n);

			is_new = earlier.end - earlier.start != name.size ||
				 memcmp(line.data + earlier.start, name.data,
					name.size) != 0;
		}
		if (is_new)
			tally_add(counter->names, worker, name);
	}
}

static gboolean
count_names_in_file(const Excerpt *excerpt, guint worker, gpointer data,
		    GError **error)
{
	const NameCounter *counter = data;
	g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(LineHit));
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(MatchSpan));

	if (!matcher_scan(counter->matcher, excerpt->text.data,
			  excerpt->text.size, hits, error))
		return FALSE;
	for (guint i = 0; i < hits->len; i++) {
		Span line =
			excerpt_hit(excerpt, &g_array_index(hits, LineHit, i));

		if (!matcher_spans(counter->matcher, line.data, line.size,
				   g_array_set_size(parts, 0), error))
			return FALSE;
		tally_names(counter, worker, line, parts);
	}
	return TRUE;
}

static Tally *
names_matching(const SourceSearch *search, MatchSyntax syntax,
	       const char *const *patterns, GError **error)
{
	MatchSpec spec = { .syntax = syntax,
			   .any = patterns,
			   .ignore_case = TRUE };
	g_autoptr(Matcher) matcher = matcher_new(&spec, error);
	g_autoptr(Scanner) scanner =
		matcher ? scanner_new(search->call, search->store, matcher,
				      error) :
			  NULL;
	g_autoptr(GPtrArray) entries =
		scanner ? filter_entries(search->call, search->filter,
					 search->tree, error) :
			  NULL;
	g_autoptr(Tally) names = tally_new();

	if (!entries ||
	    !scan_files(scanner, entries, SCAN_EXCERPTS, count_names_in_file,
			&(NameCounter){ matcher, names }, error))
		return NULL;
	return g_steal_pointer(&names);
}

static json_t *
add_suggestion(json_t *similar, const char *key, const TallyItem *item)
{
	json_t *object = json_object();

	json_append_to(similar, key, object);
	json_put_bytes(object, "name", item->text.data, item->text.size);
	json_put_int(object, "lines", (gint64)item->count);
	return object;
}

static gboolean
suggest_spellings(const SourceSearch *search, const char *query,
		  json_t *similar, GError **error)
{
	g_autoptr(Tally) names =
		names_matching(search, SYNTAX_IDENTIFIER,
			       (const char *[]){ query, NULL }, error);
	const GPtrArray *items = names ? tally_sorted(names) : NULL;

	for (guint i = 0; items && i < MIN(items->len, MAX_SUGGESTIONS); i++)
		add_suggestion(similar, "spellings", items->pdata[i]);
	return names != NULL;
}

static int
compare_likest_first(gconstpointer a, gconstpointer b)
{
	double left = ((const Similar *)a)->similarity,
	       right = ((const Similar *)b)->similarity;

	return (left < right) - (left > right);
}

static GStrv
stretches_of(const char *query)
{
	gsize size = strlen(query), count = MAX(2, size / STRETCH_BYTES);
	gsize length = MAX(MIN_NAME_BYTES, size / count);
	GStrv stretches = g_new0(char *, count + 1);

	for (gsize i = 0; i < count; i++)
		stretches[i] = g_strndup(
			query + i * (size - length) / (count - 1), length);
	return stretches;
}

static gboolean
suggest_names(const SourceSearch *search, const char *query, json_t *similar,
	      GError **error)
{
	g_auto(GStrv) stretches = stretches_of(query);
	g_autoptr(Tally) names = names_matching(
		search, SYNTAX_TEXT, (const char *const *)stretches, error);
	g_autoptr(GArray) near = g_array_new(FALSE, FALSE, sizeof(Similar));
	const GPtrArray *items = names ? tally_sorted(names) : NULL;

	for (guint i = 0; items && i < items->len; i++) {
		const TallyItem *item = items->pdata[i];
		g_autofree char *name = span_dup(item->text);
		Similar next = { item, text_similarity(query, name) };

		if (next.similarity >= MIN_SIMILARITY &&
		    !g_str_equal(name, query))
			g_array_append_val(near, next);
	}
	g_array_sort(near, compare_likest_first);

	for (guint i = 0; i < MIN(near->len, MAX_SUGGESTIONS); i++) {
		const Similar *next = &g_array_index(near, Similar, i);

		json_put_real(add_suggestion(similar, "names", next->item),
			      "similarity",
			      round(next->similarity * 100) / 100);
	}
	return names != NULL;
}

gboolean
similar_put(json_t *result, const SourceSearch *search,
	    const char *const *queries, GError **error)
{
	g_autoptr(json_t) similar = json_object();
	guint asked = 0;

	for (const char *const *query = queries; *query && asked < MAX_QUERIES;
	     query++) {
		if (!is_name_like(*query) || tool_out_of_time(search->call))
			continue;
		asked++;
		if (!suggest_spellings(search, *query, similar, error) ||
		    !suggest_names(search, *query, similar, error))
			return FALSE;
	}
	if (json_object_size(similar) > 0)
		json_put(result, "similar", g_steal_pointer(&similar));
	return TRUE;
}

void
print_similar(Printer *out, const char *verdict, const json_t *result)
{
	static const char *const kinds[] = { "spellings", "names" };
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) names = g_string_new(NULL);
	const json_t *similar = json_object_get(result, "similar");
	size_t i;
	json_t *item;

	for (gsize kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
		json_array_foreach(json_object_get(similar, kinds[kind]), i,
				   item) {
			const char *name = json_get_text(item, "name");

			if (name && g_hash_table_add(seen, (gpointer)name))
				g_string_append_printf(
					names, "%s%s",
					names->len ? ", " : "; similar names: ",
					name);
		}
	print_aside(out, "%s%s", verdict, names->str);
}
